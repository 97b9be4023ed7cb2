import { type Span, STATUS_ERROR } from "../span/span.ts";
import { asRecord, asString } from "../text/json.ts";
import { type Convention, sentBy, type SpanKind, type Usage } from "./convention.ts";
import { OPERATION, TOOL_RESULT } from "./gen_ai.ts";
import { responseUsage } from "./payloads.ts";
import { withReasoningOutput } from "./usage.ts";
import { jsonAt, textAt } from "./values.ts";

const REQUEST = "gcp.vertex.agent.llm_request";
const RESPONSE = "gcp.vertex.agent.llm_response";
const ARGUMENTS = "gcp.vertex.agent.tool_call_args";
const RESULT = "gcp.vertex.agent.tool_response";
const THOUGHTS = "gen_ai.usage.experimental.reasoning_tokens";
const TOOL_NAME = /^execute_tool (.+)/;
const AGENT_NAME = /^agent_run \[(.+)\]$/;

/** Google's Agent Development Kit, for Python and for JavaScript. */
export const adk: Convention = {
  recognises: sentBy(/^gcp\.vertex\.agent/, REQUEST),
  keys: {
    reasoningTokens: [THOUGHTS],
    conversation: ["gcp.vertex.agent.session_id"],
    input: [ARGUMENTS, REQUEST],
    output: [RESULT, RESPONSE],
  },
  readers: {
    agentName: ({ name }) => AGENT_NAME.exec(name)?.[1],
    toolName: ({ name }) => TOOL_NAME.exec(name)?.[1],
    user: loggedUser,
    input: (span) => nullIfNotCaptured(span, REQUEST, ARGUMENTS),
    output: (span) => nullIfNotCaptured(span, RESPONSE, RESULT),
  },
  notProviders: ["gcp.vertex.agent"],
  kind({ name }): SpanKind | undefined {
    // This span only gathers the results of tools that ran in parallel.
    if (name === "execute_tool (merged)") return "other";
    if (name === "call_llm") return "model";
    return TOOL_NAME.test(name) ? "tool" : AGENT_NAME.test(name) ? "agent" : undefined;
  },
  amendUsage,
  failure,
};

function failure(span: Span): string | undefined {
  const { name, open, attributes, statusCode } = span;
  if (!TOOL_NAME.test(name) || open) return undefined;
  // In JavaScript, a tool that throws leaves its span without any attribute.
  if (!attributes.has(OPERATION) && !attributes.has(ARGUMENTS)) return "";
  if (statusCode !== STATUS_ERROR) return undefined;
  // The status says only that the result is an error.
  const result = jsonAt(attributes, RESULT) ?? jsonAt(attributes, TOOL_RESULT);
  return asString(asRecord(result).error);
}

/**
 * ADK writes `{}` for content that it did not capture, and as the model request of every tool span.
 */
function nullIfNotCaptured(
  { attributes }: Span,
  modelKey: string,
  toolKey: string,
): null | undefined {
  return !attributes.has(toolKey) && attributes.get(modelKey) === "{}" ? null : undefined;
}

/** Only the log records of a model call name the user. */
function loggedUser({ events }: Span): string | undefined {
  const event = events.find(({ isLog, name }) => isLog && /(details|user\.message)$/.test(name));
  return event && textAt(event.attributes, "user.id");
}

/**
 * Older versions leave the thinking tokens out of the output count, or have them and the cached
 * tokens only in the raw response.
 */
function amendUsage(usage: Usage, { attributes }: Span): Usage | undefined {
  const hasThoughts = attributes.has(THOUGHTS);
  if (usage.reasoningTokens !== null && !hasThoughts) return undefined;
  const raw = responseUsage(jsonAt(attributes, RESPONSE));
  if (raw && raw.inputTokens !== null) return raw;
  return hasThoughts ? withReasoningOutput(usage) : undefined;
}
