import { asRecord, asString } from "../text/json.ts";
import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { type Convention, type Halt, sentBy, type SpanKind } from "./convention.ts";
import { genAi } from "./gen_ai.ts";
import { jsonAt, messageList, under } from "./values.ts";

const TYPE = "mastra.span.type";
const CALL = "model_inference";
const STEP = "model_step";
const CHUNK = "model_chunk";
const AGENT = "agent_run";
const WORKFLOW = "workflow_run";
const WORKFLOW_STEP = "workflow_step";
const WITH_MESSAGES = [AGENT, "model_generation", STEP];
const WITH_CONTENT = [
  ...WITH_MESSAGES,
  WORKFLOW,
  WORKFLOW_STEP,
  "tool_call",
  "mcp_tool_call",
  CHUNK,
  "processor_run",
  "generic",
];

const KINDS = new Map<unknown, SpanKind>([
  [AGENT, "agent"],
  [WORKFLOW, "agent"],
  [WORKFLOW_STEP, "chain"],
  [CALL, "model"],
  ["tool_call", "tool"],
  ["mcp_tool_call", "tool"],
]);

const HALTS = new Map<unknown, Halt>([
  ["suspended", "paused"],
  ["aborted", "stopped"],
  ["canceled", "stopped"],
]);

function contentKey(type: unknown, field: string): string {
  return `mastra.${type}.${field}`;
}

/** Where Mastra differs from GenAI. */
export const mastra: Convention = {
  recognises: sentBy(/^@mastra/, TYPE),
  keys: {
    conversation: ["mastra.metadata.threadId"],
    user: ["mastra.metadata.userId", "mastra.metadata.resourceId"],
    tags: ["mastra.tags"],
    input: WITH_CONTENT.map((type) => contentKey(type, "input")),
    output: WITH_CONTENT.map((type) => contentKey(type, "output")),
  },
  // The spans inside a run add things of their own, such as a response's headers.
  metadata: ({ attributes }) =>
    KINDS.get(attributes.get(TYPE)) === "agent" ? under(attributes, "mastra.metadata.") : undefined,
  ownNames: /^(runId|mastra__)/,
  kind(span) {
    const type = span.attributes.get(TYPE);
    return type === undefined ? undefined : KINDS.get(type) ?? genAi.kind?.(span) ?? "other";
  },
  halt(span) {
    const type = span.attributes.get(TYPE);
    if (type === AGENT) return HALTS.get(asRecord(content(span, "output")).status);
    if (type !== WORKFLOW && type !== WORKFLOW_STEP) return undefined;
    return HALTS.get(span.attributes.get(contentKey(type, "status")));
  },
  inputMessages(span) {
    const input = content(span, "input");
    return messageList(asRecord(input).messages ?? input, "user");
  },
  outputMessages(span, { parent }) {
    // A model call's answer is recorded on the step around it.
    const isCall = span.attributes.get(TYPE) === CALL && parent?.attributes.get(TYPE) === STEP;
    return answer(content(isCall ? parent : span, "output"));
  },
};

export function isWorkflowStep({ attributes }: Span): boolean {
  return attributes.get(TYPE) === WORKFLOW_STEP;
}

export function workflowStepName({ attributes }: Span): string | undefined {
  return asString(attributes.get(contentKey(WORKFLOW_STEP, "step_id")));
}

/** The tool call on which an agent was suspended. Its arguments are on a chunk among `spans`. */
export function suspendedCall(
  agent: Span,
  spans: Iterable<Span>,
): { name: string; args: unknown; needsApproval: boolean } | undefined {
  const { toolName: name, toolCallId, reason } = asRecord(content(agent, "output"));
  if (typeof name !== "string") return undefined;
  const needsApproval = reason === "tool-call-approval";
  for (const { attributes } of spans) {
    const chunk = asRecord(jsonAt(attributes, contentKey(CHUNK, "output")));
    const args = chunk.toolCallId === toolCallId ? chunk.args ?? chunk.toolInput : undefined;
    if (args !== undefined) return { name, args, needsApproval };
  }
  return { name, args: "…", needsApproval };
}

function content({ attributes }: Span, side: "input" | "output"): unknown {
  const type = asString(attributes.get(TYPE));
  return type && WITH_MESSAGES.includes(type)
    ? jsonAt(attributes, contentKey(type, side))
    : undefined;
}

function answer(output: unknown): Message[] | undefined {
  const { text, object, toolCalls, reasoningText: reasoning } = asRecord(output);
  if (!text && !object && !toolCalls) return undefined;
  const content = text || (object ? { type: "text", text: object } : null);
  return messageList({ role: "assistant", content, toolCalls, reasoning }, "assistant");
}
