import type { Meter } from '@opentelemetry/api';

/** Adds a gauge that is read at each scrape. */
export type AddGauge = (name: string, description: string, read: () => number) => void;

export function gaugesOf(meter: Meter): AddGauge {
  return (name, description, read) =>
    meter
      .createObservableGauge(name, { description })
      .addCallback((result) => result.observe(read()));
}
