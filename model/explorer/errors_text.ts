import { clip, counted, formatCount } from "../text/format.ts";
import type { Cause, TraceErrors } from "./causes.ts";
import {
  blocks,
  callName,
  callPath,
  hints,
  indent,
  type Lines,
  startOf,
  table,
  traceLine,
} from "./lines.ts";
import type { Arguments, HintFormat } from "./questions.ts";
import type { ErrorGroups } from "./replies.ts";

export function causesText(reply: TraceErrors, args: Arguments, formatHint: HintFormat): string {
  const { trace, causes, offset, causeCount } = reply;
  const here = { trace: trace.shortId };
  const [first] = causes;
  const next = offset + causes.length;
  const none = causeCount === 0
    ? "No span of this run failed."
    : `The offset is past the last of ${counted(causeCount, "cause")}.`;
  return blocks(
    ...first ? causes.map(causeLines) : [none],
    `Trace ${traceLine(trace)}`,
    hints(
      next < causeCount &&
        [
          counted(causeCount - next, "more cause"),
          formatHint("errors", { ...args, ...here, offset: next }),
        ],
      first && ["The failed span", formatHint("show", { ...here, span: first.span.shortId })],
      first?.askedBy &&
        ["The prompt behind it", formatHint("show", { ...here, span: first.askedBy.shortId })],
      ["The whole run", formatHint("show", here)],
    ),
  );
}

function causeLines(cause: Cause): Lines {
  const { error, frames, span, within, given, askedBy, fatal, handledBy, count } = cause;
  const name = callName({ ...span, label: span.toolName ? clip(span.toolName) : span.label });
  const effect = fatal
    ? "this made the run fail"
    : handledBy && `${callName(handledBy)} went on without failing`;
  const facts = [
    ["in", `${name} (span ${span.shortId})${count > 1 ? `, ${formatCount(count)} times` : ""}`],
    ["under", callPath(within)],
    given && [given.name, given.text],
    askedBy && ["asked by", `${callName(askedBy)} (span ${askedBy.shortId})`],
    ["effect", effect],
  ].filter((fact): fact is string[] => Boolean(fact?.[1]));
  return [
    `${fatal ? "Cause" : handledBy ? "Handled" : "Failed"}: ${indent(error).trimStart()}`,
    table(facts).map(indent),
    frames && ["  stack", indent(frames)],
  ];
}

export function groupsText(reply: ErrorGroups, args: Arguments, formatHint: HintFormat): string {
  const { groups, offset, groupCount, traceCount, cursor } = reply;
  if (traceCount === 0) {
    return args.query
      ? `No run that matches ${clip(args.query)} has an error.`
      : "No run has an error.";
  }
  const next = offset + groups.length;
  return blocks(
    table([
      ["RUNS", "FAILED", "LATEST", "STARTED (UTC)", "ERROR"],
      ...groups.map(({ count, failed, latest, error }) => [
        formatCount(count),
        formatCount(failed),
        latest.shortId,
        startOf(latest),
        clip(error, 160),
      ]),
    ]),
    hints(
      groups[0] && ["One run's cause", formatHint("errors", { trace: groups[0].latest.shortId })],
      next < groupCount &&
        [counted(groupCount - next, "more error"), formatHint("errors", { ...args, offset: next })],
      cursor !== null && [
        `Before these ${counted(traceCount, "run")}`,
        formatHint("errors", { ...args, offset: undefined, cursor }),
      ],
    ),
  );
}
