import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import {
  graphAddress,
  readSelection,
  type RunPlace,
  type Selection,
  type View,
} from "../../model/views/graph_addresses.ts";
import { pageQuery } from "../browser/mod.ts";
import type { Replay } from "./replay.ts";
import type { RunOutline } from "./replay_data.ts";
import { withBase } from "../../model/views/site.ts";
import { runShortcut } from "../browser/shortcuts.ts";

const STEP_MS = 1200;
/** Browsers ignore a page that rewrites its address many times a second. */
const ADDRESS_DELAY_MS = 80;

/**
 * A step is identified by its span, because a step that arrives late changes the numbers of those
 * after it.
 */
interface Choice {
  spanId?: string;
  view?: View;
}

/** The selected step, kept in the URL, moved by the keys and by the replay's clock. */
export function useReplay(place: RunPlace, run: RunOutline, initial: Selection): Replay {
  const { steps, live } = run;
  const choiceOf = ({ step, view }: Selection): Choice => (
    { spanId: step ? steps[Math.min(step, steps.length) - 1]?.spanId : undefined, view }
  );
  const [choice, setChoice] = useState(() => choiceOf(initial));
  const [playing, setPlaying] = useState(false);
  const last = steps.length - 1;
  const selectionOf = ({ spanId, view }: Choice): Selection => (
    { step: steps.findIndex((step) => step.spanId === spanId) + 1 || undefined, view }
  );
  const selection = selectionOf(choice);
  const index = (selection.step ?? steps.length) - 1;
  const address = graphAddress(place, selection);

  const written = useRef(address);
  useLayoutEffect(() => {
    if (written.current === address) return;
    const write = (): void => history.replaceState(null, "", withBase(written.current = address));
    const timer = setTimeout(write, ADDRESS_DELAY_MS);
    return () => clearTimeout(timer);
  }, [address]);

  function choose(change: Choice, replaceHistory = false): void {
    const next = { ...choice, ...change };
    const nextAddress = graphAddress(place, selectionOf(next));
    if (!replaceHistory && nextAddress !== written.current) {
      history.pushState(null, "", withBase(written.current = nextAddress));
    }
    setChoice(next);
  }

  function goTo(to: number, replaceHistory?: boolean): void {
    setPlaying(false);
    if (steps[to]) choose({ spanId: steps[to].spanId }, replaceHistory);
  }

  function goToLast(): void {
    setPlaying(false);
    choose({ spanId: live ? undefined : steps[last]?.spanId });
  }

  function togglePlaying(): void {
    if (!playing && index === last) goTo(0);
    setPlaying(!playing && last > 0);
  }

  const tick = useRef(() => {});
  tick.current = (): void => {
    const ends = index + 1 >= last;
    choose({ spanId: ends && live ? undefined : steps[Math.min(index + 1, last)].spanId }, true);
    setPlaying(!ends);
  };
  useEffect(() => {
    if (!playing) return;
    const timer = setInterval(() => tick.current(), STEP_MS);
    return () => clearInterval(timer);
  }, [playing]);

  useLayoutEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener("popstate", () => {
      const next = choiceOf(readSelection(pageQuery()));
      written.current = graphAddress(place, selectionOf(next));
      setPlaying(false);
      setChoice(next);
    }, { signal });
    addEventListener("keydown", (event) => {
      const within = (selector: string): boolean => !!(event.target as Element).closest(selector);
      if (within("input:not([type=range]), textarea, select, dialog")) return;
      const previous = (): void => goTo(index - 1, event.repeat);
      const next = (): void => goTo(index + 1, event.repeat);
      runShortcut(event, {
        ArrowLeft: previous,
        ArrowRight: next,
        // These keys scroll a step's values, and Space presses a focused control.
        ...!within(".step-panel, .outcome") &&
          { ArrowUp: previous, ArrowDown: next, Home: () => goTo(0), End: goToLast },
        ...!within("button, summary") && { " ": togglePlaying },
      });
    }, { signal });
    return () => listening.abort();
  });

  const show = (view: View): void => choose({ view });
  return { index, view: choice.view, playing, goTo, goToLast, show, togglePlaying };
}
