import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { requestOk } from "../browser/mod.ts";
import { dataAddress, type RunPlace } from "../../model/views/graph_addresses.ts";
import type { RunOutline, StepDetail } from "./replay_data.ts";

const KEPT_STEPS = 8;

interface Loaded {
  detail?: StepDetail;
  error?: string;
}

/**
 * Loads the detail of a step, and then prefetches its neighbours. Until it arrives, the previous
 * detail is returned.
 */
export function useStepDetail(
  place: RunPlace,
  run: RunOutline,
  index: number,
  initial: StepDetail | undefined,
): Loaded & { retry(): void } {
  const [loaded, setLoaded] = useState<Loaded>({ detail: initial });
  const [retries, setRetries] = useState(0);
  const kept = useRef({ run, steps: new Map(initial && [[initial.spanId, initial]]) });
  const queue = useRef(Promise.resolve());

  useLayoutEffect(() => {
    if (index < 0) return;
    // New spans may have added to any step.
    if (kept.current.run !== run) kept.current = { run, steps: new Map() };
    const { steps } = kept.current;
    let wanted = true;

    async function load(at: number): Promise<StepDetail | undefined> {
      const spanId = run.steps[at]?.spanId;
      if (!spanId || !wanted) return;
      const detail = steps.get(spanId) ??
        await (await requestOk(dataAddress(place, `steps/${spanId}`))).json() as StepDetail;
      steps.delete(spanId);
      steps.set(spanId, detail);
      if (steps.size > KEPT_STEPS) steps.delete(steps.keys().next().value!);
      return detail;
    }

    const known = steps.get(run.steps[index].spanId);
    // An error from loading one step must not be shown for the next.
    setLoaded((last) => known ? { detail: known } : last.error ? {} : last);
    // Only one request runs at a time, so a held key or a busy run skips steps instead of queueing
    // requests.
    queue.current = queue.current.then(async () => {
      try {
        const detail = await load(index);
        if (detail && (wanted || run !== kept.current.run)) setLoaded({ detail });
      } catch (error) {
        return wanted ? setLoaded({ error: (error as Error).message }) : undefined;
      }
      for (const at of run.live ? [] : [index + 1, index - 1]) await load(at).catch(() => {});
    });
    return () => void (wanted = false);
  }, [run, index, retries]);

  function retry(): void {
    setLoaded({});
    setRetries((count) => count + 1);
  }
  return { ...loaded, retry };
}
