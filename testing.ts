/**
 * Turns a recorded trace into a test: your code runs, and its model calls, tool calls, retrievals
 * and approvals are answered from the recording. Runs on Deno and on Node 20 and later.
 *
 * @example
 * ```ts
 * import { rerun } from "nodeartifact/testing";
 *
 * const { messages } = await rerun("refund.jsonl", ({ input }) => agent.invoke(input));
 * ```
 *
 * @module
 */
import { watchFetch } from "./testing/rerun/fetch.ts";

// Now, because a provider's client keeps the `fetch` that it finds when it is made.
watchFetch();

export { DivergenceError, RerunError } from "./model/rerun/errors.ts";
export type { Replacement, RerunOptions } from "./testing/rerun/options.ts";
export { type RecordedRun, rerun } from "./testing/rerun/rerun.ts";
export type { RecordingSource } from "./testing/rerun/source.ts";
