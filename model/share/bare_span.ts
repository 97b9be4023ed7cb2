// Any attribute may hold content, so there is no list of attributes to remove. Instead a new span
// is written, with only the facts that were read from the old one.
import type { Field } from "../conventions/convention.ts";
import { genAi } from "../conventions/gen_ai.ts";
import { langGraphPlace } from "../conventions/lang_graph.ts";
import { NODESTEP } from "../conventions/nodestep.ts";
import { spanError, wasRefused } from "../conventions/open_telemetry.ts";
import { REPLAYED, replayedOf } from "../conventions/rerun.ts";
import { RESTATED } from "../conventions/restated.ts";
import { spendOf } from "../reading/cost.ts";
import {
  fieldText,
  hidesFailure,
  spanKind,
  spanProvider,
  spanType,
  spanUsage,
} from "../reading/fields.ts";
import { spanStatus } from "../reading/read_span.ts";
import { callName } from "../reading/call_identity.ts";
import { type Span, STATUS_ERROR } from "../span/span.ts";
import { NO_SPEND } from "../trace/spend.ts";
import type { Status } from "../trace/summary.ts";

export type BareValue = string | number | boolean;

export interface BareSpan {
  attributes: [string, BareValue][];
  status: { code: number; message?: string };
}

const GRAPH_KEYS = [
  ...[NODESTEP.graphName, NODESTEP.diagram, NODESTEP.runId, NODESTEP.branch, NODESTEP.resuming],
  ...[NODESTEP.status, NODESTEP.nodeName, NODESTEP.mermaidId, NODESTEP.step, NODESTEP.taskId],
];
/** Some senders put the whole of an error where its type belongs. */
const TYPE_NAME = /^[\w.$]{1,100}$/;

/**
 * What a span says of the shape, the spend and the outcome of its run.
 *
 * @param run Given for the span that stands for the whole run.
 */
export function bareSpan(span: Span, run?: { status: Status; thread: string | null }): BareSpan {
  const [kind, type] = [spanKind(span), spanType(span)];
  const [usage, spend, error] = [spanUsage(span), spendOf(span), spanError(span)];
  const status = run?.status ?? (span.open ? undefined : spanStatus(span));
  const fields: Partial<Record<Field, unknown>> = {
    ...usage,
    cost: spend?.cost,
    ...kind === "model" && !spend && error && wasRefused(span, error) && NO_SPEND,
    model: fieldText(span, "model"),
    provider: spanProvider(span),
    agentName: kind === "agent" || kind === "run" ? callName(span, type) : undefined,
    toolName: fieldText(span, "toolName"),
    toolCallId: fieldText(span, "toolCallId"),
    conversation: run?.thread,
  };
  const place = type === "run"
    ? { ls_integration: "langgraph" }
    : { langgraph_node: span.name, langgraph_step: langGraphPlace(span)?.step };
  const stated: [string, unknown][] = [
    [RESTATED.kind, kind],
    [RESTATED.halt, status === "paused" || status === "stopped" ? status : undefined],
    [RESTATED.hidesFailure, hidesFailure(span) || undefined],
    [RESTATED.undercounts, spend?.isPartial],
    [RESTATED.costUpperBound, spend?.costUpperBound],
    [REPLAYED, spend && replayedOf(span)],
    [RESTATED.metadata, kind === "chain" && type !== "other" ? JSON.stringify(place) : undefined],
    ...GRAPH_KEYS.map((key): [string, unknown] => [key, span.attributes.get(key)]),
    ...Object.entries(fields).map(([field, value]): [string, unknown] => [
      genAi.keys[field as Field]![0],
      value,
    ]),
  ];
  const message = error?.type && TYPE_NAME.test(error.type) ? `${error.type}: ` : "";
  return {
    attributes: stated.filter((pair): pair is [string, BareValue] =>
      ["string", "number", "boolean"].includes(typeof pair[1])
    ),
    status: error
      ? { code: STATUS_ERROR, message: `${message}its text was left out` }
      : { code: span.statusCode === STATUS_ERROR ? 0 : span.statusCode },
  };
}
