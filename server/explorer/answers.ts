import type { AlignedRow } from "../../model/compare/compare.ts";
import { isDifference } from "../../model/compare/comparison.ts";
import { errorPattern } from "../../model/search/error_pattern.ts";
import { traceErrors } from "../../model/explorer/causes.ts";
import { callLine } from "../../model/explorer/lines.ts";
import type { Arguments } from "../../model/explorer/questions.ts";
import type { Ask, Reply, RunDiff, TraceList } from "../../model/explorer/replies.ts";
import { spanView } from "../../model/explorer/span_parts.ts";
import { ExploredTrace } from "../../model/explorer/trace_view.ts";
import { ValueReader } from "../../model/span/value_reader.ts";
import { clip, counted } from "../../model/text/format.ts";
import { HttpError } from "../http/route.ts";
import { findTraces } from "../search/find_traces.ts";
import { findCommon } from "../stats/common.ts";
import { findStats } from "../stats/stats.ts";
import { listNotes } from "../store/notes/notes.ts";
import type { Store } from "../store/store.ts";
import { compareTraces } from "./compare_traces.ts";
import {
  choiceError,
  MAX_CHOICES,
  orNotFound,
  type PickedTrace,
  pickPair,
  pickTrace,
  withShortIds,
} from "./pick_trace.ts";

const PAGE_ROWS = 20;
const DIFF_ROWS = 15;
const GROUPED_TRACES = 1_000;
/** Well within the time that a client waits for an answer. */
const SEARCH_BUDGET_MS = 20_000;

/**
 * Answers the explorer's questions from a store.
 *
 * @example
 * const reply = await askStore(store)("errors", { trace: "7e59" });
 */
export function askStore(store: Store): Ask {
  return (question, args, signal) =>
    ({ list, search: list, show, errors, diff, stats, common })[question](store, args, signal);
}

async function list(store: Store, args: Arguments, signal?: AbortSignal): Promise<TraceList> {
  const { query: q, limit = PAGE_ROWS, cursor, sort } = args;
  const found = await findTraces(store, {
    q,
    limit,
    cursor,
    sort,
    signal,
    budgetMs: SEARCH_BUDGET_MS,
  });
  const traces = await withShortIds(store, found.traces);
  return { kind: "traces", ...found, traces, incomplete: "incomplete" in found };
}

function stats(store: Store, args: Arguments, signal?: AbortSignal): Promise<Reply> {
  const { query: q, period, by, sort, limit = PAGE_ROWS } = args;
  return findStats(store, { q, period, by, sort, limit, signal });
}

function common(
  store: Store,
  { query: q, period }: Arguments,
  signal?: AbortSignal,
): Promise<Reply> {
  return findCommon(store, { q, period, signal });
}

async function show(store: Store, args: Arguments, signal?: AbortSignal): Promise<Reply> {
  if (args.step !== undefined && args.span !== undefined) {
    throw new HttpError(400, "Name a step or a span, not both.");
  }
  const picked = await pickTrace(store, args.trace);
  using reader = new ValueReader(signal);
  let explored = await ExploredTrace.open(picked, reader, args.all);
  const prefix = args.step === undefined ? args.span : stepSpanId(explored, args.step);
  if (prefix === undefined && args.part === undefined) {
    const newestOfSeveral = !args.trace && (await store.listRecords({ limit: 2 })).length > 1;
    return await explored.view(args, await listNotes(store, picked.trace.traceId), newestOfSeveral);
  }
  if (prefix === undefined) {
    throw new HttpError(400, "A part belongs to a step or a span: name one.");
  }

  const ids = new Set(
    picked.spans.map(({ spanId }) => spanId).filter((id) => id.startsWith(prefix.toLowerCase())),
  );
  if (ids.size === 0) {
    throw new HttpError(404, `No span id of this trace starts with "${clip(prefix)}".`);
  }
  const matches = (): ExploredTrace["calls"] =>
    explored.calls.filter(({ span }) => ids.has(span.spanId));
  if (matches().length < ids.size) explored = await ExploredTrace.open(picked, reader, true);
  if (ids.size > 1) {
    const choices = (await explored.lines(matches().slice(0, MAX_CHOICES))).map((line) =>
      `  ${callLine(line, 0)}`
    );
    throw new HttpError(400, [`${ids.size} span ids start with ${prefix}:`, ...choices].join("\n"));
  }
  return await orNotFound(spanView(explored, matches()[0], args));
}

function stepSpanId({ stepIds }: ExploredTrace, step: number): string {
  if (step <= stepIds.length) return stepIds[step - 1];
  throw new HttpError(
    404,
    `There is no step ${step}: the run has ${counted(stepIds.length, "step")}.`,
  );
}

async function errors(store: Store, args: Arguments, signal?: AbortSignal): Promise<Reply> {
  const { query = "", cursor, offset = 0, limit = PAGE_ROWS, full } = args;
  if (args.trace !== undefined) {
    const picked = await pickTrace(store, args.trace);
    using reader = new ValueReader(signal);
    return await traceErrors(await ExploredTrace.open(picked, reader), args);
  }
  const q = `error:* ${query}`;
  const found = await findTraces(store, { q, limit: GROUPED_TRACES, cursor, signal });
  if (found.traces.length === 1 && !cursor) {
    return await errors(store, { ...args, trace: found.traces[0].traceId }, signal);
  }
  const alike = Map.groupBy(found.traces, ({ error }) => errorPattern(error!));
  const page = [...alike.values()].sort((a, b) => b.length - a.length)
    .slice(offset, full ? undefined : offset + limit);
  const latest = await withShortIds(store, page.map(([newest]) => newest));
  return {
    kind: "errorGroups",
    groups: page.map((traces, at) => ({
      error: latest[at].error!,
      count: traces.length,
      failed: traces.filter(({ status }) => status === "failed").length,
      latest: latest[at],
    })),
    offset,
    groupCount: alike.size,
    traceCount: found.traces.length,
    cursor: found.cursor,
  };
}

async function diff(store: Store, args: Arguments, signal?: AbortSignal): Promise<RunDiff> {
  const [a, b] = args.b === undefined ? await impliedPair(store, args.a) : [args.a, args.b];
  return await diffOf(...await pickPair(store, a, b), args, signal);
}

/** A run and the one that it edits or runs again, or the only two that there are. */
async function impliedPair(store: Store, prefix: string | undefined): Promise<string[]> {
  const ids = (await store.listRecords({ limit: MAX_CHOICES + 1 })).map(({ traceId }) => traceId);
  if (prefix === undefined && ids.length === 2) return ids.reverse();
  const { trace } = await pickTrace(store, prefix);
  const earlier = trace.rerunOf ?? trace.replaces;
  if (earlier) return [earlier, trace.traceId];
  throw await choiceError(store, `Run ${trace.shortId} edits no other, so name two runs`, ids);
}

/** The runs may come from different stores. */
export async function diffOf(
  a: PickedTrace,
  b: PickedTrace,
  args: Arguments,
  signal?: AbortSignal,
): Promise<RunDiff> {
  const { row, limit = DIFF_ROWS, full, part } = args;
  const offset = part ? 0 : args.offset ?? 0;
  const comparison = await compareTraces(a, b, {
    row,
    pick(rows) {
      // Where no row differs, those that may are the ones to look at.
      const isListed = rows.some(isDifference)
        ? isDifference
        : ({ verdict }: AlignedRow) => verdict === "unknown";
      return rows.flatMap((aligned, index) => isListed(aligned) ? index : []).slice(
        offset,
        full ? undefined : offset + limit,
      );
    },
  }, signal);
  return { kind: "diff", ...comparison };
}
