import pLimit from "p-limit";
import {
  PAGE_TURNS,
  type RunPlace,
  type Thread,
  type ToolUse,
  type Turn,
} from "../../components/thread/thread.ts";
import { outcomeOf } from "../../components/trace/outcome.ts";
import { spanType } from "../../model/reading/fields.ts";
import { hasFailed } from "../../model/conventions/open_telemetry.ts";
import { readSpan } from "../../model/reading/read_span.ts";
import { witnessOf } from "../../model/trace/facts.ts";
import type { Span } from "../../model/span/span.ts";
import { threadTotals } from "../../model/trace/thread_totals.ts";
import { byStart } from "../../model/span/tree.ts";
import { integerParam } from "../http/params.ts";
import type { Context } from "../http/route.ts";
import type { StoredTrace } from "../store/catalog.ts";
import { toolCallLine } from "./tool_call_line.ts";

const LISTED_TOOLS = 6;
const READS_AT_ONCE = 4;

/** The thread that a route names. See `threadAddress` for `?id=`. */
export function threadParam({ params, url }: Context): string {
  return url.searchParams.get("id") ?? params.thread;
}

/** One page of a thread's turns. Null when the thread has no runs. */
export async function threadData(ctx: Context, records: StoredTrace[]): Promise<Thread | null> {
  if (records.length === 0) return null;
  const { store } = ctx.state;
  const runs = await store.summarize(records);
  const first = firstShown(ctx.url, records);
  const places = new Map(runs.map(({ traceId }, at) => [traceId, { traceId, number: at + 1 }]));
  const editors = new Map<string | null, RunPlace>(
    runs.map(({ traceId, replaces }) => [replaces, places.get(traceId)!]),
  );
  const branches = records.map(({ facts }) => witnessOf(facts, "run")?.branch ?? null);
  const shown = records.slice(first, first + PAGE_TURNS);
  const turns = await pLimit(READS_AT_ONCE).map(shown, async (record, offset): Promise<Turn> => {
    const summary = runs[first + offset];
    const spans = await store.getSpans(record);
    const tools = spans.filter((span) => spanType(span) === "tool").sort(byStart);
    return {
      number: first + offset + 1,
      summary,
      resumedWith: witnessOf(record.facts, "resumed")?.resumed ?? null,
      branch: branches[first + offset],
      edits: places.get(summary.replaces ?? "") ?? null,
      editedBy: editors.get(summary.traceId) ?? null,
      tools: tools.slice(0, LISTED_TOOLS).map(toolUse),
      toolCount: tools.length,
      outcome: outcomeOf(spans, record.facts),
    };
  });
  return {
    id: threadParam(ctx),
    runCount: runs.length,
    failures: runs.filter(({ status }) => status === "failed").length,
    pauses: runs.filter(({ status }) => status === "paused").length,
    branches: new Set(branches).size,
    startTime: runs[0].startTime,
    totals: threadTotals(runs),
    turns,
  };
}

/** Where the page begins: at `?from=`, else so that `?run=` shows, else so that the last run does. */
function firstShown(url: URL, records: readonly StoredTrace[]): number {
  const latest = Math.max(records.length - PAGE_TURNS, 0);
  const wanted = url.searchParams.get("run");
  const run = records.findIndex(({ traceId }) => traceId === wanted);
  const usual = run >= 0 && run < latest ? run - (run % PAGE_TURNS) : latest;
  const from = integerParam(url, "from", { fallback: usual + 1, min: 1, max: 1e9 });
  return from > records.length ? latest : from - 1;
}

function toolUse(span: Span): ToolUse {
  const call = toolCallLine(readSpan(span).tool!, 160);
  return { spanId: span.spanId, call, failed: hasFailed(span) };
}
