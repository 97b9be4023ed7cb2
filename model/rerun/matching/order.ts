import { type Call, callersOf } from "../../compare/calls.ts";
import { parallelGroups } from "../../compare/pair_siblings.ts";

/**
 * Tells which calls of a recording must come before others. Parallel calls may come in any order.
 */
export class Order {
  readonly #tops: Call[];
  /**
   * For each parent, the position of each child's parallel group, or `null` if the order is
   * uncertain.
   */
  readonly #turns = new Map<Call | null, Map<Call, number> | null>();

  constructor(calls: readonly Call[]) {
    this.#tops = calls.filter(({ parent }) => !parent);
  }

  /** Whether the recorded code always makes one call before another. */
  mustPrecede(earlier: Call, later: Call): boolean {
    const [left, right] = [earlier, later].map((call) => [...callersOf(call), call]);
    const fork = left.findIndex((call, depth) => call !== right[depth]);
    if (fork < 0 || !right[fork]) return false;
    // Whole runs, such as the cases of an evaluation, may be rerun in any order.
    const areApart = earlier.span.traceId !== later.span.traceId;
    if (areApart && [earlier, later].some(({ parent, type }) => parent || type === "run")) {
      return false;
    }
    const turns = this.#turnsIn(left[fork].parent);
    return turns !== null && turns.get(left[fork])! < turns.get(right[fork])!;
  }

  #turnsIn(parent: Call | null): Map<Call, number> | null {
    if (!this.#turns.has(parent)) {
      const siblings = parent?.children ?? this.#tops;
      const turns = parallelGroups(siblings)
        .flatMap((group, turn) => group.map((call) => [call, turn] as const));
      // A graph waits for each superstep. Other code whose calls overlap may interleave in any way.
      const isCertain = siblings.every((call, at) =>
        call.superstep !== null || at === 0 || call.span.start >= siblings[at - 1].span.end
      );
      this.#turns.set(parent, isCertain ? new Map(turns) : null);
    }
    return this.#turns.get(parent)!;
  }
}
