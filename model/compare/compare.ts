import type { Call } from "./calls.ts";
import { comparableTrees } from "./comparable_trees.ts";
import { type Aspect, INPUT_ASPECT } from "./content.ts";
import type { Traits } from "./align.ts";
import { CallComparer, type Doubt } from "./comparer.ts";
import { History } from "./history.ts";
import { Noise } from "./noise.ts";
import type { Ignored } from "./reconcile.ts";
import { parallelCalls, readTraits } from "./traits.ts";
import { type Pair, pairSiblings } from "./pair_siblings.ts";
import type { Span } from "../span/span.ts";
import type { ValueReader } from "../span/value_reader.ts";

/** In an `unknown` row no difference was found, but not all of it could be compared. */
export type Verdict = "same" | "unknown" | "changed" | "onlyA" | "onlyB";

/** A call of one run beside its counterpart in the other. */
export interface AlignedRow {
  a: Call | null;
  b: Call | null;
  verdict: Verdict;
  /**
   * The aspects that differ. After the first divergence every state and every prompt's history
   * repeats that difference, so only what is new in a call counts.
   */
  differs: Aspect[];
  /** The aspects that could not be compared in full, each with the reason. */
  doubts: Partial<Record<Aspect, Doubt>>;
  /** It ran beside others, in an order that means nothing. */
  parallel: boolean;
  depth: number;
  parent: AlignedRow | null;
}

export interface Alignment {
  /** Depth first. */
  rows: AlignedRow[];
  /** The index of the row at which the runs first differ. */
  divergence: number | null;
  /** The first of the ids and times that were not counted, each with the index of its row. */
  ignored: (Ignored & { index: number })[];
  /** How many different ones there are. */
  ignoredCount: number;
  comparer: CallComparer;
}

const MAX_IGNORED = 20;

/**
 * Lines up the steps and calls of two traces, and finds the first point where they diverge.
 *
 * @example
 * const { rows, divergence } = await alignRuns(before, after, reader);
 * if (divergence !== null) console.log(rows[divergence].differs); // ["arguments"]
 */
export async function alignRuns(
  spansA: readonly Span[],
  spansB: readonly Span[],
  reader: ValueReader,
): Promise<Alignment> {
  const [a, b] = await comparableTrees([spansA, spansB], reader);
  const noises = [await Noise.learn(a, reader), await Noise.learn(b, reader)];
  const parallel = new Set((await reader.map([a, b], parallelCalls)).flat());
  const traits = await readTraits([a, b], noises, parallel, reader);
  const traitsOf = (call: Call): Traits => traits.get(call)!;
  const comparer = new CallComparer([a, b], noises);
  const histories = [new History(), new History()];
  const ignored: [Ignored, AlignedRow][] = [];
  const seenIgnored = new Set<string>();
  const rows: AlignedRow[] = [];
  let first: AlignedRow | undefined;
  /**
   * The row whose input differs, until its first child has been compared. That child may be given
   * the same input.
   */
  let passingInput: AlignedRow | undefined;

  async function enter([a, b]: Pair, parent: AlignedRow | null): Promise<AlignedRow> {
    const verdict = a && b ? "same" : a ? "onlyA" : "onlyB";
    const depth = parent ? parent.depth + 1 : 0;
    const row: AlignedRow = {
      a,
      b,
      verdict,
      differs: [],
      doubts: {},
      parallel: parallel.has((a ?? b)!),
      depth,
      parent,
    };
    if (a && b) {
      const mayBeFirst = !first || passingInput === parent;
      await compareAspects(row, ["model", "settings", INPUT_ASPECT[a.type]], mayBeFirst);
      // A different input is best shown at the innermost call that it is passed on to.
      if (row.differs.length > 0 && mayBeFirst) first = row;
    } else first ??= row;
    passingInput = first === row && a?.type !== "tool" && a?.type !== "model" ? row : undefined;
    rows.push(row);
    return row;
  }

  async function leave(row: AlignedRow): Promise<void> {
    if (row.a && row.b) {
      await compareAspects(row, ["result", "error", "interrupt", "status"], !first);
    }
    if (row.differs.length > 0) first ??= row;
    passingInput = undefined;
  }

  async function compareAspects(
    row: AlignedRow,
    aspects: Aspect[],
    mayBeFirst: boolean,
  ): Promise<void> {
    await reader.map(aspects, (aspect) => {
      if (aspect === "status" && row.differs.includes("error")) return;
      const finding = comparer.examineNew([row.a!, row.b!], aspect, histories, !mayBeFirst);
      for (const one of finding.ignored) {
        const isNew = seenIgnored.size < seenIgnored.add(`${one.a}\n${one.b}`).size;
        if (isNew && ignored.length < MAX_IGNORED) ignored.push([one, row]);
      }
      if (finding.differs) {
        row.differs.push(aspect);
        row.verdict = "changed";
      } else if (finding.doubt) {
        row.doubts[aspect] = finding.doubt;
        if (row.verdict === "same") row.verdict = "unknown";
      }
    });
  }

  const stack: [AlignedRow | null, Iterator<Pair, undefined>][] = [];
  stack.push([null, (await pairRoots(a, b, traitsOf, reader)).values()]);
  while (stack.length > 0) {
    const [parent, pairs] = stack.at(-1)!;
    const { value: pair } = pairs.next();
    if (pair) {
      const [left, right] = pair.map((call) => call?.children ?? []);
      const inner = await pairSiblings(left, right, traitsOf, reader);
      stack.push([await enter(pair, parent), inner.values()]);
    } else {
      stack.pop();
      if (parent) await leave(parent);
    }
  }
  return {
    rows,
    divergence: first ? rows.indexOf(first) : null,
    ignored: ignored.map(([one, row]) => ({ ...one, index: rows.indexOf(row) })),
    ignoredCount: seenIgnored.size,
    comparer,
  };
}

/**
 * Two outermost runs are paired whatever their names. If only one trace has such a run, its
 * children are paired instead.
 */
async function pairRoots(
  a: readonly Call[],
  b: readonly Call[],
  traitsOf: (call: Call) => Traits,
  reader: ValueReader,
): Promise<Pair[]> {
  let [left, right] = [a, b].map((calls) => calls.filter(({ parent }) => !parent));
  const isWrapper = (calls: Call[]): boolean =>
    calls.length === 1 && INPUT_ASPECT[calls[0].type] === "input";
  if (isWrapper(left) && isWrapper(right)) return [[left[0], right[0]]];
  // A run's own span arrives last, so one that is still going may be only its steps.
  if (isWrapper(left) && left[0].children.length > 0) left = left[0].children;
  else if (isWrapper(right) && right[0].children.length > 0) right = right[0].children;
  return await pairSiblings(left, right, traitsOf, reader);
}
