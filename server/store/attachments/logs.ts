import { overlay, type Span } from "../../../model/span/span.ts";
import { compare } from "../../../model/text/compact.ts";
import { eventsOf } from "../../otlp/log_batch.ts";

/** The span with the records of its log batches after its own events. */
export function withLogs<T extends Span>(span: T, batches: readonly T[]): T {
  if (batches.length === 0) return span;
  // The sort is stable, so batches from one tick of the sender's clock stay in order of arrival.
  const logs = batches.toSorted((a, b) => compare(a.start, b.start) || compare(a.end, b.end));
  const fields = {
    logs,
    get events() {
      return span.events.concat(logs.flatMap(eventsOf));
    },
  };
  return overlay(span, fields);
}

/** The batches that `withLogs` gave a span. */
export function logsOf<T extends Span>(span: T): readonly T[] {
  return (span as { logs?: T[] }).logs ?? [];
}
