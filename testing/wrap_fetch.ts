import { fetchForScorer, isInScorer } from "./evaluate/judge_calls.ts";
import { fetchInRerun } from "./rerun/answers/fetch.ts";
import { activeRerun } from "./rerun/state.ts";

let wrapped: typeof fetch | undefined;

/**
 * Wraps the global `fetch`, unless it is wrapped already. Outside a rerun and a scorer, the wrapper
 * only passes calls on.
 */
export function wrapFetch(): void {
  if (globalThis.fetch === wrapped) return;
  // A proxy keeps the properties that a test's mock of `fetch` has.
  globalThis.fetch = wrapped = new Proxy(globalThis.fetch, {
    apply(original, self, args: Parameters<typeof fetch>) {
      const pass: typeof fetch = (...given) => Reflect.apply(original, self, given);
      const send: typeof fetch = (...given) =>
        isInScorer() ? fetchForScorer(pass, ...given) : pass(...given);
      const rerun = activeRerun();
      return rerun ? fetchInRerun(rerun, () => send(...args), ...args) : send(...args);
    },
  });
}
