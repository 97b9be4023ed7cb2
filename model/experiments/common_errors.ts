import { errorPattern } from "../search/error_pattern.ts";
import type { Listing } from "../search/listing.ts";
import { filterTerm } from "../search/terms.ts";
import { newestFirst, type Started, startOf, TopN } from "./top_n.ts";
import type { Reader } from "./read_experiments.ts";
import { PartitionedMap } from "./partitioned_map.ts";

const ERRORS = 5;
const KINDS_IN_A_PASS = 20_000;

export interface CommonError {
  /** With `*` for the numbers and ids in which its runs differ. */
  message: string;
  runs: number;
  /** The search term for these runs. */
  term: string;
  /** Where it happened last. */
  traceId: string;
  spanId: string | null;
}

/** The errors that have one pattern. */
class ErrorKind {
  readonly #message: string;
  #isAlike = true;
  runs = 0;
  latest: Started;

  constructor(first: Listing) {
    this.#message = first.error!;
    this.latest = startOf(first);
  }

  add(trace: Listing): void {
    this.runs++;
    this.#isAlike &&= trace.error === this.#message;
    if (newestFirst(trace, this.latest) < 0) this.latest = startOf(trace);
  }

  /** A listing does not say which span failed, so that is left for the caller to fill in. */
  describe(): CommonError {
    const message = this.#isAlike ? this.#message : errorPattern(this.#message);
    const term = this.#isAlike
      ? filterTerm("error", `=${message}`)
      : filterTerm("error.kind", message);
    return { message, runs: this.runs, term, traceId: this.latest.traceId, spanId: null };
  }
}

/** Finds the commonest errors of each experiment. */
export class ErrorReader implements Reader {
  readonly #kinds = new PartitionedMap<{ place: number; kind: ErrorKind }>(KINDS_IN_A_PASS);
  readonly #commonest: TopN<ErrorKind>[] = [];

  get isDone(): boolean {
    return this.#kinds.isDone;
  }

  add(trace: Listing, place: number): void {
    if (trace.error === null || trace.isVerdict) return;
    const key = `${place} ${errorPattern(trace.error)}`;
    this.#kinds.get(key, () => ({ place, kind: new ErrorKind(trace) }))?.kind.add(trace);
  }

  endPass(): void {
    for (const { place, kind } of this.#kinds.drain()) {
      (this.#commonest[place] ??= new TopN(ERRORS, commonestFirst)).offer(kind);
    }
  }

  describe(place: number): CommonError[] {
    return this.#commonest[place]?.items.map((kind) => kind.describe()) ?? [];
  }
}

function commonestFirst(a: ErrorKind, b: ErrorKind): number {
  return b.runs - a.runs || newestFirst(a.latest, b.latest);
}
