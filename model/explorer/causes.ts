import { type Call, callersOf } from "../compare/calls.ts";
import { contentOf, INPUT_ASPECT } from "../compare/content.ts";
import { digest } from "../compare/digest.ts";
import { aspectName } from "../compare/wording.ts";
import { cut } from "../text/compact.ts";
import { errorText, hasFailed, spanError } from "../conventions/open_telemetry.ts";
import { byEnd } from "../span/tree.ts";
import { innermostFrames, oneLine } from "./abridge.ts";
import type { Arguments, Listed } from "./questions.ts";
import { nearestCallers } from "./span_parts.ts";
import type { CallLine, ExploredTrace } from "./trace_view.ts";

const PAGE_CAUSES = 5;

/** An error at the place where it began. */
export interface Cause {
  error: string;
  frames: string | null;
  span: CallLine;
  within: CallLine[];
  /** What the span was given, such as a tool's arguments. */
  given: { name: string; text: string } | null;
  /** The model call that asked for the tool. */
  askedBy: CallLine | null;
  /** This error made the run fail. */
  fatal: boolean;
  /** The nearest call above that did not fail. */
  handledBy: CallLine | null;
  /** How often a call of this name failed with this error. */
  count: number;
}

export interface TraceErrors {
  kind: "errors";
  trace: Listed;
  causes: Cause[];
  offset: number;
  causeCount: number;
}

/** The cause that ended a run, if one did, and then the others as they happened. */
export async function traceErrors(explored: ExploredTrace, args: Arguments): Promise<TraceErrors> {
  const { reader } = explored;
  const { offset = 0, limit = PAGE_CAUSES, full } = args;
  const answer = await reader.read(explored.outcome);
  const fatalId = answer?.kind === "failure" ? answer.spanId : null;
  const isFatal = ({ span }: Call): boolean => span.spanId === fatalId;
  const isOrigin = await reader.map(
    explored.calls,
    (call) => isFatal(call) || (!call.span.marks?.failedInside && hasFailed(call.span)),
  );
  const origins = explored.calls.filter((_, at) => isOrigin[at])
    .sort((a, b) => Number(isFatal(b)) - Number(isFatal(a)) || byEnd(a.span, b.span));
  const kinds = await reader.map(origins, (call) => digest(`${call.name}\n${errorOf(call)}`));
  const repeats = [...Map.groupBy(origins, (_, index) => kinds[index]).values()];
  const causes: Cause[] = [];
  for (const calls of repeats.slice(offset, full ? undefined : offset + limit)) {
    const [call] = calls;
    const { asker, handler, ...facts } = await reader.read(() => {
      const content = contentOf(call, INPUT_ASPECT[call.type]);
      return {
        error: full ? errorOf(call) : cut(errorOf(call), 600),
        frames: innermostFrames(spanError(call.span)!),
        given: content &&
          { name: aspectName(INPUT_ASPECT[call.type], call.type), text: oneLine(content, 400) },
        asker: call.type === "tool" ? askerOf(call, explored.calls) : undefined,
        handler: callersOf(call).findLast(({ span }) => !hasFailed(span)),
      };
    });
    causes.push({
      ...facts,
      span: await explored.line(call),
      within: await nearestCallers(explored, call),
      askedBy: asker ? await explored.line(asker) : null,
      fatal: isFatal(call),
      handledBy: handler && !isFatal(call) ? await explored.line(handler) : null,
      count: calls.length,
    });
  }
  return { kind: "errors", trace: explored.trace, causes, offset, causeCount: repeats.length };
}

function errorOf({ span }: Call): string {
  return errorText(spanError(span)!);
}

/** The last model call of the same agent before a tool, when its answer names the tool. */
function askerOf(tool: Call, calls: readonly Call[]): Call | undefined {
  const agentOf = (call: Call): Call | undefined =>
    callersOf(call).findLast(({ type }) => type === "run" || type === "agent");
  const agent = agentOf(tool);
  const last = calls.slice(0, calls.indexOf(tool))
    .findLast((call) => call.type === "model" && agentOf(call) === agent);
  const parts = last && contentOf(last, "result")?.messages?.flatMap(({ parts }) => parts);
  return parts?.some((part) => part.type === "tool_call" && part.name === tool.name)
    ? last
    : undefined;
}
