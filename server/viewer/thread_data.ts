import pLimit from "p-limit";
import {
  PAGE_TURNS,
  type RunLink,
  type Thread,
  type ToolUse,
  type Turn,
} from "../../model/views/thread.ts";
import { hasFailed } from "../../model/conventions/open_telemetry.ts";
import { type Exchange, pairAnswers } from "../../model/reading/interrupts.ts";
import { readSpan } from "../../model/reading/read_span.ts";
import { resumeAnswers } from "../../model/reading/run_facts.ts";
import { Pacer } from "../../model/span/pacer.ts";
import type { Span } from "../../model/span/span.ts";
import { byStart } from "../../model/span/tree.ts";
import { readValues, ValueReader } from "../../model/span/value_reader.ts";
import { clip } from "../../model/text/format.ts";
import { relate } from "../../model/trace/labels.ts";
import {
  addUpRuns,
  durationAt,
  startMsOf,
  type Status,
  statusAt,
} from "../../model/trace/summary.ts";
import { integerParam } from "../http/params.ts";
import type { Context } from "../http/route.ts";
import type { Store, StoredTrace } from "../store/store.ts";
import { readOutcome } from "./heading_data.ts";
import { openRecord } from "./open_run.ts";
import type { OpenTrace } from "./open_trace.ts";
import { toolCallLine } from "./tool_call_line.ts";

const LISTED_TOOLS = 6;
const LONGEST_EXCHANGE = 300;
const READS_AT_ONCE = 4;

/** The thread that a route names. See `threadAddress` for `?id=`. */
export function threadParam({ params, url }: Context): string {
  return url.searchParams.get("id") ?? params.thread;
}

/** Returns one page of a thread's turns, or null if the thread has no runs. */
export async function threadData(ctx: Context, records: StoredTrace[]): Promise<Thread | null> {
  if (records.length === 0) return null;
  const { store } = ctx.state;
  const [version, now] = [await store.getVersion(), Date.now()];
  const first = firstShown(ctx.url, records);
  const places = new Map(records.map(({ traceId }, at) => [traceId, { traceId, number: at + 1 }]));
  const editors = new Map<string | null, RunLink>(
    relate(records, Date.now()).entries().map((
      [traceId, { replaces }],
    ) => [replaces, places.get(traceId)!]),
  );
  const shown = records.slice(first, first + PAGE_TURNS);
  const summaries = await store.summarize(shown);
  const pacer = new Pacer(ctx.req.signal);
  const turns = await pLimit(READS_AT_ONCE).map(shown, async (record, offset): Promise<Turn> => {
    if (pacer.isDue(true)) await pacer.rest();
    const summary = summaries[offset];
    const trace = await openRecord(store, record, summary.status);
    return {
      number: first + offset + 1,
      summary,
      resumedWith: record.resumed,
      exchanges: trace && record.resumed
        ? await exchangesOf(store, trace, records.slice(0, first + offset))
        : [],
      branch: record.branch,
      edits: places.get(summary.replaces ?? "") ?? null,
      editedBy: editors.get(summary.traceId) ?? null,
      ...trace ? await trace.once("tools", () => toolsOf(trace)) : { tools: [], toolCount: 0 },
      outcome: trace && await readOutcome(trace, version),
    };
  });
  const count = (status: Status): number =>
    records.filter((run) => statusAt(run, now) === status).length;
  return {
    id: threadParam(ctx),
    runCount: records.length,
    failures: count("failed"),
    pauses: count("paused"),
    branches: new Set(records.map(({ branch }) => branch)).size,
    startTime: new Date(startMsOf(records[0])).toISOString(),
    totals: {
      ...addUpRuns(records),
      durationMs: records.reduce((sum, run) => sum + durationAt(run, now), 0),
    },
    turns,
  };
}

/** The answers of a resumed run, beside the questions of the latest pause before it. */
async function exchangesOf(
  store: Store,
  { reading: { outer, spanOf } }: OpenTrace,
  earlier: readonly StoredTrace[],
): Promise<Exchange[]> {
  const record = earlier.findLast(({ status }) => status === "paused");
  const paused = record && await openRecord(store, record, record.status);
  if (!paused || !outer) return [];
  const questions = await paused.once("questions", () => readValues(paused.reading.questions));
  if (questions.flatMap(({ texts }) => texts).length < 2) return [];
  const answers = await readValues(() => resumeAnswers(spanOf(outer)) ?? []);
  return pairAnswers(questions, answers).map(({ question, answer }) => (
    { question: clip(question, LONGEST_EXCHANGE), answer: clip(answer, LONGEST_EXCHANGE) }
  ));
}

async function toolsOf(trace: OpenTrace): Promise<Pick<Turn, "tools" | "toolCount">> {
  const calls = trace.reading.calls.filter(({ span }) => span.kind === "tool")
    .map(({ span }) => trace.span(span.spanId)!).sort(byStart);
  using reader = new ValueReader();
  return {
    tools: await reader.map(calls.slice(0, LISTED_TOOLS), toolUse),
    toolCount: calls.length,
  };
}

/**
 * The index of the page's first run. It is `?from=`, or else the page with `?run=`, or else the
 * last page.
 */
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
