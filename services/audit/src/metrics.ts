import type { Counter, Histogram } from '@opentelemetry/api';
import type { RecordConsumer } from '@pillion/bus';
import type { Meter } from '@pillion/runtime';

export type Metrics = Record<
  'stored' | 'duplicates' | 'unreadable' | 'writeFailures' | 'expired',
  Counter
> &
  Record<'writeSeconds' | 'delaySeconds' | 'requestSeconds', Histogram>;

const SECONDS = [0.005, 0.02, 0.05, 0.2, 0.5, 2, 10, 60, 600];

export function createMetrics(meter: Meter, { backlog }: RecordConsumer): Metrics {
  const counter = (name: string, description: string): Counter => {
    const made = meter.createCounter(`pillion_audit_${name}_total`, { description });
    // An alert on an increase needs the series to exist before the first event.
    made.add(0);
    return made;
  };
  const histogram = (name: string, description: string): Histogram =>
    meter.createHistogram(`pillion_audit_${name}_seconds`, {
      description,
      advice: { explicitBucketBoundaries: SECONDS },
    });
  const gauge = (name: string, description: string, of: 'messages' | 'bytes' | 'limit'): void => {
    meter.createObservableGauge(`pillion_audit_${name}`, { description }).addCallback((result) => {
      for (const [stream, state] of backlog) result.observe(state[of], { stream });
    });
  };

  gauge('stream_backlog', 'Messages that wait in a stream', 'messages');
  gauge('stream_bytes', 'Bytes that wait in a stream', 'bytes');
  gauge('stream_limit_bytes', 'Bytes at which a stream is full', 'limit');
  return {
    stored: counter('stored', 'Records written to the database'),
    duplicates: counter('duplicates', 'Records that the database already had'),
    unreadable: counter('unreadable', 'Messages set aside because they cannot be read'),
    writeFailures: counter('write_failures', 'Batches that must be written again'),
    expired: counter('expired', 'Records deleted for their age'),
    writeSeconds: histogram('write_duration', 'Time to write a batch'),
    delaySeconds: histogram('delay', 'Age of the oldest record of a batch when it is stored'),
    requestSeconds: histogram('request_duration', 'Time to answer a query'),
  };
}
