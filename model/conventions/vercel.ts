import { asArray, asRecord } from "../text/json.ts";
import { type Span, STATUS_ERROR } from "../span/span.ts";
import { type Convention, type Halt, sentBy, type Usage } from "./convention.ts";
import {
  FINISH_REASONS,
  INPUT_TOKENS,
  OPERATION,
  OUTPUT_MESSAGES,
  REQUEST_MODEL,
} from "./gen_ai.ts";
import { readUsage } from "./usage.ts";
import { jsonAt, messageList, textAt, under, withSystem } from "./values.ts";

/** The scopes of the `ai.*` spans, and of version 7's GenAI spans. */
const SCOPE = "ai";
const GEN_AI_SCOPE = "gen_ai";

const OPERATION_ID = "ai.operationId";
const PROVIDER = "ai.model.provider";
const FINISH_REASON = "ai.response.finishReason";
const PROVIDER_METADATA = "ai.response.providerMetadata";
const PROMPT = "ai.prompt";
const TEXT = "ai.response.text";
const OBJECT = "ai.response.object";

/** The `ai.*` attributes of Vercel's AI SDK 5 and 6, and of version 7's legacy integration. */
export const vercel: Convention = {
  recognises: sentBy(/^(ai|gen_ai)$/, OPERATION_ID, "ai.model.id"),
  keys: {
    model: ["ai.response.model", "ai.model.id"],
    provider: [PROVIDER],
    inputTokens: ["ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"],
    outputTokens: ["ai.usage.outputTokens", "ai.usage.completionTokens"],
    cachedTokens: ["ai.usage.cachedInputTokens", "ai.usage.inputTokenDetails.cacheReadTokens"],
    cacheWriteTokens: ["ai.usage.inputTokenDetails.cacheWriteTokens"],
    reasoningTokens: ["ai.usage.reasoningTokens", "ai.usage.outputTokenDetails.reasoningTokens"],
    rawUsage: [PROVIDER_METADATA],
    finishReason: [FINISH_REASON],
    responseId: ["ai.response.id"],
    agentName: ["ai.telemetry.functionId"],
    toolName: ["ai.toolCall.name"],
    toolCallId: ["ai.toolCall.id"],
    input: ["ai.toolCall.args", PROMPT],
    output: ["ai.toolCall.result", TEXT, OBJECT],
  },
  metadata: ({ attributes }) =>
    under(attributes, "ai.telemetry.metadata.").concat(under(attributes, "ai.settings.context.")),
  kind({ attributes }) {
    const operation = attributes.get(OPERATION_ID);
    if (typeof operation !== "string") return undefined;
    if (operation === "ai.toolCall") return "tool";
    if (operation.includes(".do")) return "model";
    return /^ai\.(generate|stream)/.test(operation) ? "agent" : "other";
  },
  amendUsage: providerUsage,
  halt,
  inputMessages({ attributes }) {
    const sent = messageList(jsonAt(attributes, "ai.prompt.messages"), "user");
    if (sent || !attributes.has(PROMPT)) return sent;
    const { system, instructions, prompt, messages } = asRecord(jsonAt(attributes, PROMPT));
    return withSystem(system ?? instructions, messageList(messages ?? prompt, "user"));
  },
  outputMessages({ attributes }) {
    const content = textAt(attributes, TEXT) ?? textAt(attributes, OBJECT);
    const reasoning = textAt(attributes, "ai.response.reasoning");
    const toolCalls = asArray(jsonAt(attributes, "ai.response.toolCalls"));
    if (!content && !reasoning && toolCalls.length === 0) return undefined;
    return messageList({ role: "assistant", content, reasoning, toolCalls }, "assistant");
  },
};

/**
 * Version 7 wraps an embedding's requests in a span of the same name. Only the requests have
 * tokens.
 */
export function isEmbeddingWrapper({ scope, attributes, statusCode }: Span): boolean {
  return scope.name === GEN_AI_SCOPE && !attributes.has(INPUT_TOKENS) &&
    statusCode !== STATUS_ERROR && attributes.get(OPERATION) === "embeddings";
}

/** Version 5 leaves Anthropic's cached tokens out of the input, and has no count of writes. */
function providerUsage(usage: Usage, span: Span): Usage | undefined {
  const { attributes } = span;
  if (span.scope.name !== SCOPE || usage.cacheWriteTokens !== null) return undefined;
  // A run's metadata is that of its last call only.
  if (!textAt(attributes, PROVIDER)?.includes("anthropic") || vercel.kind?.(span) !== "model") {
    return undefined;
  }
  const { anthropic } = asRecord(jsonAt(attributes, PROVIDER_METADATA));
  const counted = readUsage(asRecord(anthropic).usage);
  if (!counted || (counted.cachedTokens ?? counted.cacheWriteTokens) === null) return undefined;
  // In a stream the provider's own output count can be that of the first event.
  return { ...counted, outputTokens: usage.outputTokens };
}

/** An aborted stream ends with no error and none of a response's attributes. */
function halt(span: Span): Halt | undefined {
  const { scope, attributes } = span;
  if (span.droppedAttributes > 0) return undefined;
  if (scope.name === SCOPE) {
    const isAborted = attributes.get(OPERATION_ID) === "ai.streamText" &&
      !attributes.has(FINISH_REASON) && !attributes.has(TEXT);
    return isAborted ? "stopped" : undefined;
  }
  // Others may use this scope too, but name the span after the agent.
  const isRun = scope.name === GEN_AI_SCOPE &&
    span.name === `invoke_agent ${textAt(attributes, REQUEST_MODEL)}`;
  if (!isRun) return undefined;
  if (![FINISH_REASONS, INPUT_TOKENS, OUTPUT_MESSAGES].some((key) => attributes.has(key))) {
    return "stopped";
  }
  const isWaiting = textAt(attributes, FINISH_REASONS)?.includes("tool") &&
    textAt(attributes, OUTPUT_MESSAGES)?.includes('"type":"tool_approval_request"');
  return isWaiting ? "paused" : undefined;
}
