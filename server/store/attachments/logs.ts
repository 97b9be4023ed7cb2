import { overlay, type Span, type SpanEvent } from "../../../model/span/span.ts";
import { compare } from "../../../model/text/compact.ts";
import { eventsOf, inOrderOfTime } from "../../otlp/log_batch.ts";
import { findRepeats } from "./log_repeats.ts";

/** The span with the records of its log batches after its own events. It may read large values. */
export function withLogs<T extends Span>(
  span: T,
  batches: readonly T[],
  eventsIn: (batch: T) => SpanEvent[] = eventsOf,
): T {
  if (batches.length === 0) return span;
  // The sort is stable, so batches from one tick of the sender's clock stay in order of arrival.
  const logs = batches.toSorted((a, b) => compare(a.start, b.start) || compare(a.end, b.end));
  const repeats = findRepeats(logs, eventsIn);
  const newEventsIn = (batch: T): SpanEvent[] => {
    const repeated = repeats.get(batch);
    return repeated ? eventsIn(batch).filter((_, at) => !repeated.has(at)) : eventsIn(batch);
  };
  // Sorting reads the records' times, and most batches follow each other.
  const areInterleaved = logs.some((batch, at) => at > 0 && batch.start < logs[at - 1].end);
  const records = (): SpanEvent[] => {
    const all = logs.flatMap(newEventsIn);
    return areInterleaved ? inOrderOfTime(all) : all;
  };
  // The events are asked for many times in a row, but would take too much memory in a cached trace.
  let known: WeakRef<SpanEvent[]> | undefined;
  const fields = {
    logs,
    get events() {
      const events = known?.deref() ?? span.events.concat(records());
      known = new WeakRef(events);
      return events;
    },
  };
  return overlay(span, fields);
}

/** The batches that `withLogs` gave a span. */
export function logsOf<T extends Span>(span: T): readonly T[] {
  return (span as { logs?: T[] }).logs ?? [];
}
