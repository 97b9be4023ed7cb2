import type { Listing } from "../search/listing.ts";
import { compare } from "../text/compact.ts";
import { ErrorKind, errorPattern } from "./common_errors.ts";
import { Shard } from "./shard.ts";
import { Tally } from "./tally.ts";
import type { TestTally } from "./test_changes.ts";

const ERROR_KINDS_IN_A_PASS = 20_000;

/** Visits every trace once, in any order. A listing is valid only during its visit. */
export type Pass = (visit: (listing: Listing) => void) => Promise<void>;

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

/**
 * Adds up those of the named experiments that have a trace. That takes one pass, unless there are
 * more kinds of error or tests than one pass may hold.
 *
 * @param tests Is given the traces too, when two experiments are compared.
 */
export async function tallyExperiments(
  pass: Pass,
  names: readonly string[],
  tests?: TestTally,
): Promise<Tally[]> {
  const places = new Map<string | null, number>(names.map((name, at) => [name, at]));
  const tallies = names.map((name) => new Tally(name));
  const errors = new Shard<[Tally, ErrorKind]>(ERROR_KINDS_IN_A_PASS);
  for (let isFirst = true; !errors.isDone || tests?.isDone === false; isFirst = false) {
    await pass((trace) => {
      const at = places.get(trace.experiment);
      if (at === undefined) return;
      if (isFirst) tallies[at].add(trace);
      if (tests?.isDone === false) tests.add(trace, at);
      if (errors.isDone || trace.error === null || trace.isVerdict) return;
      const key = `${at} ${errorPattern(trace.error)}`;
      errors.get(key, () => [tallies[at], new ErrorKind(trace)])?.[1].add(trace);
    });
    for (const [tally, kind] of errors.drain()) tally.errors.offer(kind);
    tests?.endPass();
  }
  return tallies.filter(({ isEmpty }) => !isEmpty);
}
