import { clip, formatCost, formatCount, formatMillis } from "../text/format.ts";
import { describeDamaged } from "../search/damaged.ts";
import { correctSearch, readTerms } from "../search/query.ts";
import { filterTerm } from "../search/terms.ts";
import { blocks, hints, lines, startOf, table, titleOf } from "./lines.ts";
import type { Arguments, HintFormat, Listed } from "./questions.ts";
import type { TraceList } from "./replies.ts";

const HEADINGS = ["TRACE", "STATUS", "STARTED (UTC)", "TIME", "TOKENS", "COST", "INPUT"];

export function listText(reply: TraceList, args: Arguments, formatHint: HintFormat): string {
  const { traces, cursor, incomplete } = reply;
  const { query, sort, limit } = args;
  const older = cursor && formatHint(query ? "search" : "list", { query, sort, limit, cursor });
  const onwards = older
    ? [incomplete ? "Search on" : sort ? "More" : "Older", older] as [string, string]
    : null;
  const damage = reply.damaged ? [describeDamaged(reply.damaged)] : [];
  if (traces.length === 0) {
    return blocks(emptyText(reply, args, formatHint), damage, hints(onwards));
  }

  const [headings, ...rows] = table([HEADINGS, ...traces.map(cellsOf)]);
  const [first] = traces;
  const failed = traces.find(({ error }) => error);
  return blocks(
    [headings, rows.map((row, at) => [row, notesOn(traces[at])])],
    damage,
    hints(
      first.hit &&
        ["The match", formatHint("show", { trace: first.shortId, span: first.hit.spanId })],
      ["A run's calls", formatHint("show", { trace: first.shortId })],
      failed && ["An error's cause", formatHint("errors", { trace: failed.shortId })],
      onwards,
    ),
  );
}

function emptyText(
  { incomplete, damaged }: TraceList,
  { query, cursor }: Arguments,
  formatHint: HintFormat,
): string[] {
  if (incomplete || damaged) return ["No match so far."];
  if (!query) return [cursor ? "There are no older runs." : "There are no runs yet."];
  const terms = readTerms(query);
  const inside = filterTerm("text", terms.map(({ value }) => value).join(" "));
  return lines(
    `No run matches ${clip(query, 200)}`,
    correctSearch(query)?.hint,
    terms.length > 0 && terms.every(({ filter, excluded }) => !filter && !excluded) && [
      "Plain words match a run's input, name, id, thread, service and status.",
      hints(["Inside its messages", formatHint("search", { query: inside })]),
    ],
  );
}

function cellsOf(trace: Listed): string[] {
  const { inputTokens, outputTokens, tokensPartial } = trace;
  const tokens = inputTokens === null ? outputTokens : inputTokens + (outputTokens ?? 0);
  return [
    trace.shortId,
    trace.status,
    startOf(trace),
    formatMillis(trace.durationMs),
    (tokensPartial ? "≥ " : "") + formatCount(tokens),
    formatCost(trace.cost, trace),
    titleOf(trace, 70),
  ];
}

function notesOn({ error, status, hit }: Listed): string[] {
  return lines(
    error && `  ${status === "completed" ? "recovered from" : "error"}: ${clip(error, 120)}`,
    hit && `  in ${clip(hit.spanName, 40)} (span ${hit.spanId}): ${clip(hit.snippet, 160)}`,
  );
}
