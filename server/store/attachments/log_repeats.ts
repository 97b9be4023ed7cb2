// A retry of the same request makes the same batches, which the store keeps once. A Collector may
// also cut the same records into other requests, and those repeats are found here, on reading.
import { groupBy } from "../../../model/text/group_by.ts";
import type { Span, SpanEvent } from "../../../model/span/span.ts";
import { stringifyJson } from "../../../model/text/json.ts";
import { jsonAttributes } from "../../../model/reading/span_view.ts";

/**
 * For each batch that has any, the indexes of the records that an earlier batch has too. Only the
 * records from a time that two batches cover are read, which as a rule is none.
 *
 * @param batches Those of one span, in order of their start.
 */
export function findRepeats<T extends Span>(
  batches: readonly T[],
  eventsIn: (batch: T) => SpanEvent[],
): Map<T, Set<number>> {
  const repeats = new Map<T, Set<number>>();
  /** By record, the most copies that any earlier batch has. */
  const seen = new Map<string, number>();
  let earlierEnd = 0n;
  batches.forEach((batch, at) => {
    const nextStart = batches[at + 1]?.start ?? batch.end + 1n;
    const isShared = (time: bigint): boolean =>
      time > 0n && (time <= earlierEnd || time >= nextStart);
    if (isShared(batch.start) || isShared(batch.end)) {
      const shared = [...eventsIn(batch).entries()].filter(([, { time }]) => isShared(time));
      for (const [record, copies] of groupBy(shared, ([, event]) => identityOf(batch, event))) {
        const before = seen.get(record) ?? 0;
        seen.set(record, Math.max(before, copies.length));
        // A loop can log one line many times in a tick of the clock, and a batch may end among them.
        const continuesLoop = Math.max(before, copies.length) > 1 &&
          batch.start === earlierEnd && copies[0][1].time === earlierEnd;
        if (before === 0 || continuesLoop) continue;
        if (!repeats.has(batch)) repeats.set(batch, new Set());
        for (const [index] of copies.slice(0, before)) repeats.get(batch)!.add(index);
      }
    }
    if (batch.end > earlierEnd) earlierEnd = batch.end;
  });
  return repeats;
}

function identityOf({ scope }: Span, { time, name, attributes }: SpanEvent): string {
  return `${time} ${scope.name} ${name} ${stringifyJson(jsonAttributes(attributes))}`;
}
