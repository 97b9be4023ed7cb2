import { CLOCK_TICK } from "../reading/call_identity.ts";
import { fieldKey } from "../reading/fields.ts";
import type { ValueReader } from "../span/value_reader.ts";
import { groupBy } from "../text/group_by.ts";
import { align, type Traits } from "./align.ts";
import type { Call } from "./calls.ts";

/** A call in both runs, or in one of them. */
export type Pair = [a: Call | null, b: Call | null];

/** Splits siblings into groups that ran side by side, and whose order therefore means nothing. */
export function parallelGroups(siblings: readonly Call[]): Call[][] {
  const groups: Call[][] = [];
  let groupEnd = 0n;
  siblings.forEach((call, index) => {
    const joins = index > 0 && runsBeside(call, siblings[index - 1], groupEnd);
    if (joins) groups.at(-1)!.push(call);
    else groups.push([call]);
    if (!joins || call.span.end > groupEnd) groupEnd = call.span.end;
  });
  return groups;
}

function runsBeside(call: Call, before: Call, groupEnd: bigint): boolean {
  if (call.type !== before.type) return false;
  if (call.superstep !== null) return call.superstep === before.superstep;
  // A model asks for its tools all at once, however they are then run.
  const asked = [call, before].every(({ span }) => fieldKey(span, "toolCallId"));
  return (call.type === "tool" && asked) || call.span.start === before.span.start ||
    call.span.start + CLOCK_TICK < groupEnd;
}

/**
 * Pairs the children of two calls. The pairs are in A's order, and the calls that only B has keep
 * their order among them.
 */
export async function pairSiblings(
  a: readonly Call[],
  b: readonly Call[],
  traitsOf: (call: Call) => Traits,
  reader: ValueReader,
): Promise<Pair[]> {
  if (a.length + b.length === 0) return [];
  const groups = await reader.map([a, b], parallelGroups);
  const [left, right] = groups.map((side) =>
    side.flatMap((group) => group.toSorted((x, y) => byTraits(traitsOf(x), traitsOf(y))))
  );
  const partner = new Map<Call, Call>();
  const join = (x: Call, y: Call): void => void partner.set(x, y).set(y, x);
  const pairs = await align(left.map(traitsOf), right.map(traitsOf), reader);
  for (const [i, j] of pairs) join(left[i], right[j]);

  // Sorting aligns two parallel groups only if they are alike. So each group is paired again, in
  // any order, with the calls opposite it.
  for (const [side, others] of [[groups[0], right], [groups[1], left]] as const) {
    const place = new Map(others.map((call, index) => [call, index]));
    for (const group of side.filter(({ length }) => length > 1)) {
      const places = group.flatMap((call) => place.get(partner.get(call)!) ?? []);
      if (places.length === 0) continue;
      let from = places.reduce((x, y) => Math.min(x, y));
      let to = places.reduce((x, y) => Math.max(x, y)) + 1;
      const isUnpaired = (call?: Call): boolean =>
        call?.type === group[0].type && !partner.has(call);
      const [floor, ceiling] = [from - group.length, to + group.length];
      while (from > floor && isUnpaired(others[from - 1])) from--;
      while (to < ceiling && isUnpaired(others[to])) to++;
      const members = new Set<Call | undefined>(group);
      const across = others.slice(from, to)
        .filter((call) => !partner.has(call) || members.has(partner.get(call)));
      for (const call of [...group, ...across]) partner.delete(call);
      pairInAnyOrder(group, across, traitsOf).forEach(([x, y]) => join(x, y));
    }
  }

  const following = new Map<Call | null, Call[]>([[null, []]]);
  const index = new Map(a.map((call, at) => [call, at]));
  let latest: Call | null = null;
  for (const call of b) {
    const other = partner.get(call);
    if (!other) following.get(latest)!.push(call);
    else if (!latest || index.get(other)! > index.get(latest)!) following.set(latest = other, []);
  }
  // Where each run has calls that the other lacks, A's come first.
  const rows: Pair[] = [];
  let waiting = following.get(null)!;
  const flush = (): void => waiting.splice(0).forEach((call) => rows.push([null, call]));
  for (const call of a) {
    if (partner.has(call)) flush();
    rows.push([call, partner.get(call) ?? null]);
    waiting = following.get(call) ?? waiting;
  }
  flush();
  return rows;
}

function byTraits(a: Traits, b: Traits): number {
  return a.key - b.key || a.given - b.given || a.result - b.result;
}

/** Pairs equal calls first, then those that were given the same, then those of one name. */
function pairInAnyOrder(
  a: readonly Call[],
  b: readonly Call[],
  traitsOf: (call: Call) => Traits,
): [Call, Call][] {
  const pairs: [Call, Call][] = [];
  const [left, right] = [new Set(a), new Set(b)];
  for (const shared of [["given", "result"], ["given"], ["result"], []] as const) {
    const signature = (call: Call): string =>
      (["key", ...shared] as const).map((trait) => traitsOf(call)[trait]).join();
    const waiting = groupBy([...right].reverse(), signature);
    for (const call of left) {
      const other = waiting.get(signature(call))?.pop();
      if (!other) continue;
      pairs.push([call, other]);
      left.delete(call);
      right.delete(other);
    }
  }
  return pairs;
}
