import type { Listing } from "../search/listing.ts";
import { newestFirst } from "./top_n.ts";
import type { Reader } from "./read_experiments.ts";
import { PartitionedMap } from "./partitioned_map.ts";

const THREADS_IN_A_PASS = 25_000;

type Amounts = "durationMs" | "tokens" | "outputTokens" | "cost" | "tokensPartial" | "costPartial";

/**
 * A trace, or a trace that paused together with those that resumed it. Its id, start and status are
 * those of its last trace. Its amounts are their sums, so the wait for an answer is left out.
 */
export interface Run extends Pick<Listing, "traceId" | "startMs" | "status" | Amounts> {
  /** The traces before the last one, oldest first. */
  pauses?: string[];
  costUpperBound?: boolean;
}

type Part = Run & Pick<Listing, "resumed">;

export function copyRun(run: Run): Run {
  const { traceId, startMs, status, durationMs, pauses } = run;
  const { tokens, outputTokens, cost, tokensPartial, costPartial } = run;
  const amounts = { durationMs, tokens, outputTokens, cost, tokensPartial, costPartial };
  return { traceId, startMs, status, pauses, ...amounts, costUpperBound: run.costUpperBound };
}

/** Whether a run is over. A paused run is not, since it may be resumed. */
export function hasEnded({ status }: Run): boolean {
  return status !== "running" && status !== "paused";
}

/** Groups an experiment's traces into runs. A trace that only holds a verdict is not a run. */
export class RunReader implements Reader {
  readonly #onRun: (run: Run, place: number) => void;
  readonly #threads = new PartitionedMap<{ place: number; parts: Part[] }>(THREADS_IN_A_PASS);
  #isFirstPass = true;

  /** @param onRun Is called once for each run, which is valid only during the call. */
  constructor(onRun: (run: Run, place: number) => void) {
    this.#onRun = onRun;
  }

  get isDone(): boolean {
    return this.#threads.isDone;
  }

  add(trace: Listing, place: number): void {
    if (trace.isVerdict) return;
    const { resumed } = trace;
    if ((resumed || trace.status === "paused") && trace.thread !== null) {
      this.#threads.get(`${place} ${trace.thread}`, () => ({ place, parts: [] }))
        ?.parts.push(Object.assign(copyRun(trace), { resumed }));
    } else if (this.#isFirstPass) this.#onRun(trace, place);
  }

  endPass(): void {
    this.#isFirstPass = false;
    for (const { place, parts } of this.#threads.drain()) {
      for (const run of joinParts(parts)) this.#onRun(run, place);
    }
  }
}

/** Within a thread, a trace that was resumed goes on from the latest pause that has no answer. */
function joinParts(parts: Part[]): Run[] {
  const [waiting, others]: Run[][] = [[], []];
  parts.sort((a, b) => a.startMs - b.startMs || +a.resumed - +b.resumed || newestFirst(a, b));
  for (const part of parts) {
    const paused = part.resumed ? waiting.pop() : undefined;
    (part.status === "paused" ? waiting : others).push(paused ? join(paused, part) : part);
  }
  return others.concat(waiting);
}

function join(paused: Run, next: Run): Run {
  const sum = (amount: "tokens" | "outputTokens" | "cost"): number | null =>
    (paused[amount] ?? next[amount]) === null ? null : (paused[amount] ?? 0) + (next[amount] ?? 0);
  return {
    ...copyRun(next),
    pauses: [...paused.pauses ?? [], paused.traceId],
    durationMs: paused.durationMs + next.durationMs,
    tokens: sum("tokens"),
    outputTokens: sum("outputTokens"),
    cost: sum("cost"),
    tokensPartial: paused.tokensPartial || next.tokensPartial,
    costPartial: paused.costPartial || next.costPartial,
    costUpperBound: paused.costUpperBound || next.costUpperBound,
  };
}
