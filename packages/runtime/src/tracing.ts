// Parents are passed by hand: an ambient context would tax every promise, traced or not.
import {
  type Attributes,
  isSpanContextValid,
  propagation,
  ROOT_CONTEXT,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';

export type { Span };

/** A span in this process, or the W3C `traceparent` of one in another. */
export type Parent = Span | string | undefined;

export interface SpanOptions {
  parent: Parent;
  kind: keyof typeof SpanKind;
  attributes?: Attributes;
}

const tracer = trace.getTracer('pillion');

export function startSpan(name: string, { parent, kind, attributes }: SpanOptions): Span {
  const context =
    typeof parent === 'object'
      ? trace.setSpan(ROOT_CONTEXT, parent)
      : propagation.extract(ROOT_CONTEXT, { traceparent: parent });
  return tracer.startSpan(name, { kind: SpanKind[kind], attributes }, context);
}

export async function inSpan<T>(
  name: string,
  options: SpanOptions,
  work: (span: Span) => Promise<T>,
): Promise<T> {
  const span = startSpan(name, options);
  try {
    return await work(span);
  } catch (error) {
    span.setStatus({ code: SpanStatusCode.ERROR });
    throw error;
  } finally {
    span.end();
  }
}

export function traceIdOf(span: Span): string | undefined {
  const context = span.spanContext();
  return isSpanContextValid(context) ? context.traceId : undefined;
}

export function traceparentOf(parent: Parent): string | undefined {
  if (typeof parent !== 'object') return parent;
  if (!traceIdOf(parent)) return undefined;
  const carrier: { traceparent?: string } = {};
  propagation.inject(trace.setSpan(ROOT_CONTEXT, parent), carrier);
  return carrier.traceparent;
}
