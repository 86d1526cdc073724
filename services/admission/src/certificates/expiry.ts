import { X509Certificate } from 'node:crypto';
import type { Meter } from '@pillion/runtime';

export function expiryOf(cert: string): number {
  return Date.parse(new X509Certificate(cert).validTo);
}

/** Returns the function that says which certificates are in use, as PEM by their role. */
export function observeExpiry(meter: Meter): (inUse: Record<string, string | undefined>) => void {
  const gauge = meter.createGauge('pillion_certificate_expiry_timestamp_seconds', {
    description: 'When a certificate that is in use expires',
  });
  return (inUse) => {
    for (const [certificate, pem] of Object.entries(inUse)) {
      if (pem) gauge.record(expiryOf(pem) / 1000, { certificate });
    }
  };
}
