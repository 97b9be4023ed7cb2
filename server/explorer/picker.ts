import type { Choices, Picker } from "../../components/compare/picker_page.tsx";
import { foldCase } from "../../model/search/fold.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { type Context, HttpError } from "../http/route.ts";
import { findTraces } from "../search/find_traces.ts";
import type { Store } from "../store/store.ts";

const SUGGESTIONS = 5;
const PAGE_ROWS = 25;

/** The runs to offer for the side that is missing: the likely ones, or those of a search. */
export async function pickerFor(
  { req, url, state: { store } }: Context,
  a: Summary | null,
  b: Summary | null,
): Promise<Picker> {
  const q = url.searchParams.get("q") ?? "";
  const after = url.searchParams.get("cursor");
  const chosen = a ?? b;
  try {
    const search = { q, cursor: after, limit: PAGE_ROWS, signal: req.signal };
    const { traces, cursor } = await findTraces(store, search);
    const likely = chosen && !q && !after ? await suggestionsFor(store, chosen) : [];
    const offered = new Set([chosen?.traceId]);
    const groups = [...likely, { title: q ? "Matches" : "Recent runs", runs: traces }]
      .map(({ title, runs }) => ({
        title,
        runs: runs.filter(({ traceId }) => !offered.has(traceId) && offered.add(traceId)),
      }));
    return { a, b, q, problem: null, groups: groups.filter(({ runs }) => runs.length > 0), cursor };
  } catch (error) {
    if (!(error instanceof HttpError && error.status === 400)) throw error;
    return { a, b, q, problem: error.message, groups: [], cursor: null };
  }
}

async function suggestionsFor(store: Store, run: Summary): Promise<Choices[]> {
  const thread = run.thread === null ? [] : await store.getThread(run.thread);
  const at = thread.findIndex(({ traceId }) => traceId === run.traceId);
  const from = Math.max(
    0,
    Math.min(at - Math.ceil(SUGGESTIONS / 2), thread.length - SUGGESTIONS - 1),
  );
  const asked = run.input === null ? [] : await store.listRecords({
    limit: SUGGESTIONS,
    words: [foldCase(run.input)],
    readsTexts: true,
    test: ({ traceId, input }) => input === run.input && traceId !== run.traceId,
  });
  const groups = {
    "The recording": await store.getRecords(run.rerunOf ? [run.rerunOf] : []),
    "The run that this one edits": await store.getRecords(run.replaces ? [run.replaces] : []),
    "The same question": asked,
    "The same thread": thread.slice(from, from + SUGGESTIONS + 1).reverse(),
  };
  return await Promise.all(
    Object.entries(groups).map(async ([title, records]) => ({
      title,
      runs: await store.summarize(records),
    })),
  );
}
