import { clip, counted, formatCount, shortId } from "../text/format.ts";
import { DEFAULT_NOTE_NAME } from "../notes/notes.ts";
import {
  blocks,
  callLine,
  callName,
  callPath,
  hints,
  indent,
  type Lines,
  lines,
  spendOf,
  startOf,
  traceLine,
} from "./lines.ts";
import { type Arguments, type HintFormat, MAX_LIMIT } from "./questions.ts";
import type { Part, SpanView } from "./span_parts.ts";
import type { CallPage, TraceView } from "./trace_view.ts";

const OUTCOMES = { answer: "Answer", failure: "Failure", pause: "Paused on" };

export function traceText(view: TraceView, args: Arguments, formatHint: HintFormat): string {
  const { trace, answer, calls, callCount, hidden, stepCount } = view;
  const here = { trace: trace.shortId };
  const named = (["service", "thread", "experiment"] as const)
    .map((field) => trace[field] && `${field} ${clip(trace[field])}`);
  const focus = calls.find(({ status, failedInside }) => status === "failed" && !failedInside) ??
    calls.findLast(({ type }) => type === "model") ?? calls.at(-1);
  const step = calls.findLast((call) => call.step && call.status === "failed")?.step ?? 1;
  return blocks(
    [
      traceLine(trace),
      lines(`${startOf(trace)} UTC`, spendOf(trace), named).join(" · "),
      answer &&
      `${answer.unasked ? "Paused" : OUTCOMES[answer.kind]}: ${indent(answer.text).trimStart()}`,
    ],
    noteLines(view, args),
    callLines(view, 0),
    hints(
      nextCalls(view, { ...args, ...here }, formatHint),
      calls.length < callCount && callCount <= MAX_LIMIT &&
        [
          `All ${formatCount(callCount)} calls`,
          formatHint("show", { ...here, all: args.all, limit: callCount }),
        ],
      trace.errorCount > 0 &&
        [trace.status === "failed" ? "Why it failed" : "Its errors", formatHint("errors", here)],
      focus && ["A span's content", formatHint("show", { ...here, span: focus.shortId })],
      stepCount > 0 &&
        [`A step, of ${formatCount(stepCount)}`, formatHint("show", { ...here, step })],
      hidden > 0 && [counted(hidden, "more SDK span"), formatHint("show", { ...here, all: true })],
      trace.replaces !== null &&
        ["What the edit changed", formatHint("diff", { a: trace.shortId })],
      view.newestOfSeveral && ["Runs before this newest", formatHint("list", {})],
    ),
  );
}

export function spanText(view: SpanView, args: Arguments, formatHint: HintFormat): string {
  const { trace, span, within, parts, otherParts } = view;
  const here = { trace: trace.shortId, span: span.shortId };
  const part = (name: string, offset?: number): string =>
    formatHint("show", { ...here, part: name, offset: offset || undefined });
  const caller = within.at(-1);
  return blocks(
    [
      [span.shortId, callName(span), span.status, spendOf(span).join(", ")].join("  "),
      `in ${caller ? `${callPath(within)}, of ` : ""}trace ${traceLine(trace)}`,
    ],
    ...parts.map(partLines),
    view.callCount > 0 && ["calls:", callLines(view, span.depth + 1)],
    hints(
      ...parts.map(({ name, more }) =>
        more !== null &&
        [`${more ? "More" : "All"} of the ${name}`, part(name, more)] as [string, string]
      ),
      nextCalls(view, { ...here, all: args.all }, formatHint),
      !args.part && otherParts.length > 0 &&
        [`Raw ${otherParts.join(" or ")}`, part(otherParts[0])],
      !args.part && caller && ["Its caller", formatHint("show", { ...here, span: caller.shortId })],
    ),
  );
}

function noteLines({ notes, noteCount }: TraceView, { full }: Arguments): Lines {
  const noteTexts = notes.map(({ spanId, name, score, label, tags, comment }) => {
    const facts = lines(
      spanId && `span ${shortId(spanId)}`,
      name !== DEFAULT_NOTE_NAME && name,
      score !== null && `score ${score}`,
      label,
      tags.map((tag) => `#${tag}`),
      comment,
    ).join(" · ");
    return indent(full ? facts : clip(facts, 300));
  });
  const extent = noteCount > notes.length
    ? ` (the latest ${notes.length} of ${formatCount(noteCount)})`
    : "";
  return noteCount > 0 && [`Notes${extent}:`, noteTexts];
}

function partLines({ name, text, offset, length, more, shortened }: Part): Lines {
  const extent = more === 0
    ? `abridged from ${formatCount(length)} characters`
    : `characters ${formatCount(offset)} to ${formatCount(more ?? length)} of ${
      formatCount(length)
    }`;
  const notes = lines(
    (more !== null || offset > 0) && extent,
    shortened && "shortened by the sender",
  );
  return [`${name}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}:`, indent(text)];
}

function callLines({ calls, callCount }: CallPage, depth: number): Lines {
  if (calls.length === 0) return `The offset is past the last of ${counted(callCount, "call")}.`;
  return calls.map((call) => callLine(call, call.depth - depth));
}

function nextCalls(
  { calls, offset, callCount }: CallPage,
  args: Arguments,
  formatHint: HintFormat,
): [string, string] | null {
  const next = offset + calls.length;
  return next < callCount
    ? [counted(callCount - next, "more call"), formatHint("show", { ...args, offset: next })]
    : null;
}
