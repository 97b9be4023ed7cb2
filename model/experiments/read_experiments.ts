import type { Listing } from "../search/listing.ts";
import { compare } from "../text/compact.ts";

/**
 * Visits every trace once, in any order. A listing is valid only during its visit. Without
 * `readsThreads`, only a verdict or a trace that paused or was resumed may be asked for its thread.
 */
export type Pass = (visit: (listing: Listing) => void, readsThreads?: boolean) => Promise<void>;

/** The names of the experiments, the one with the newest trace first. */
export async function experimentNames(pass: Pass): Promise<string[]> {
  const lastStarts = new Map<string, number>();
  await pass((trace) => {
    const { experiment } = trace;
    if (experiment === null) return;
    lastStarts.set(experiment, Math.max(lastStarts.get(experiment) ?? -Infinity, trace.startMs));
  });
  return [...lastStarts].sort(([a, x], [b, y]) => y - x || compare(a, b)).map(([name]) => name);
}

/** Takes in the traces of some experiments, in as many passes as its memory bound calls for. */
export interface Reader {
  readonly isDone: boolean;
  readonly readsThreads?: boolean;
  /** @param place Which of the experiments the trace belongs to. */
  add(trace: Listing, place: number): void;
  endPass(): void;
}

/** Shows the traces of the named experiments to each reader, until it is done. */
export async function readExperiments(
  pass: Pass,
  names: readonly string[],
  readers: readonly Reader[],
): Promise<void> {
  const places = new Map<string | null, number>(names.map((name, place) => [name, place]));
  for (let left = readers; left.length > 0; left = left.filter(({ isDone }) => !isDone)) {
    await pass((trace) => {
      const place = places.get(trace.experiment);
      if (place !== undefined) { for (const reader of left) reader.add(trace, place); }
    }, left.some(({ readsThreads }) => readsThreads));
    for (const reader of left) reader.endPass();
  }
}
