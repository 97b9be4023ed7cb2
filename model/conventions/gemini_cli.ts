import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { asArray, asRecord, asString, isCutOff, type JsonRecord, textOf } from "../text/json.ts";
import { type Convention, sentBy, type SpanKind, type Usage } from "./convention.ts";
import { genAi, INPUT_MESSAGES, OPERATION, OUTPUT_MESSAGES } from "./gen_ai.ts";
import { genAiEvents } from "./gen_ai_events.ts";
import { readUsage } from "./usage.ts";
import { jsonAt, messageList, under } from "./values.ts";

const CALL_ID = "gen_ai.tool.call_id";

const KINDS = new Map<unknown, SpanKind>([
  ["llm_call", "model"],
  ["tool_call", "tool"],
  ["user_prompt", "agent"],
  ["agent_call", "agent"],
  ["schedule_tool_calls", "other"],
  ["system_prompt", "other"],
]);

const kindOf = ({ attributes }: Span): SpanKind | undefined => KINDS.get(attributes.get(OPERATION));

/** Gemini CLI puts any span's input and output where GenAI has a model's messages. */
export const geminiCli: Convention = {
  recognises: sentBy(/^gemini-cli/, CALL_ID),
  keys: {
    toolCallId: [CALL_ID],
    input: [INPUT_MESSAGES],
    output: [OUTPUT_MESSAGES],
  },
  readers: {
    question,
    input: (span) => toolRecord(span, INPUT_MESSAGES).args,
    output(span) {
      const { responseParts, resultDisplay } = asRecord(toolRecord(span, OUTPUT_MESSAGES).response);
      const { response } = asRecord(asRecord(asArray(responseParts)[0]).functionResponse);
      return asRecord(response).output ?? response ?? resultDisplay;
    },
  },
  kind: kindOf,
  recoverUsage: loggedUsage,
  amendUsage: (_, span) => loggedUsage(span),
  undercounts: (span) => !loggedUsage(span),
  failure(span) {
    const { status, response } = toolRecord(span, OUTPUT_MESSAGES);
    if (status !== "error") return undefined;
    const { error, resultDisplay } = asRecord(response);
    return textOf(asRecord(error).message ?? resultDisplay ?? "");
  },
  inputMessages,
  outputMessages: (span, context) =>
    isTruncated(span, OUTPUT_MESSAGES)
      ? genAiEvents.outputMessages?.(span, context)
      : joinedChunks(span),
};

/** A tool's span has the whole request, and the whole call with its outcome. */
function toolRecord(span: Span, key: string): JsonRecord {
  return kindOf(span) === "tool" ? asRecord(jsonAt(span.attributes, key)) : {};
}

/** The first message starts with a description of the workspace, as a part of its own. */
function question(span: Span): string | null | undefined {
  if (kindOf(span) !== "model") return kindOf(span) === "agent" ? undefined : null;
  const texts = (inputMessages(span) ?? genAi.inputMessages?.(span) ?? [])
    .flatMap(({ role, parts }) => role === "user" ? parts : [])
    .flatMap((part) => part.type === "text" ? part.text : []);
  const last = texts.findLast((text) => !text.startsWith("<session_context>"));
  return last === undefined || isCutOff(last) ? null : last;
}

function inputMessages(span: Span): Message[] | undefined {
  return isTruncated(span, INPUT_MESSAGES) ? genAiEvents.inputMessages?.(span) : undefined;
}

/** A long value is truncated in the span, but the log record has all of it. */
function isTruncated({ attributes }: Span, key: string): boolean {
  return /\[TRUNCATED: original length \d+\]$/.test(
    asString(attributes.get(key))?.slice(-60) ?? "",
  );
}

/**
 * Only the log record has the cached and the thinking tokens. For a streamed call that record names
 * no span, so they are lost.
 */
function loggedUsage(span: Span): Usage | undefined {
  if (kindOf(span) !== "model") return undefined;
  const event = span.events.findLast(({ name }) => name === "gemini_cli.api_response");
  return event && readUsage(Object.fromEntries(under(event.attributes, "")));
}

/** A stream is recorded as a message for each chunk. */
function joinedChunks(span: Span): Message[] | undefined {
  if (kindOf(span) !== "model") return undefined;
  const chunks = asArray(jsonAt(span.attributes, OUTPUT_MESSAGES));
  const parts = chunks.flatMap((chunk) => asArray(asRecord(chunk).parts));
  return parts.length > 0 ? messageList({ role: "model", parts }, "assistant") : undefined;
}
