import type { Message } from "../messages/messages.ts";
import type { Span, SpanEvent } from "../span/span.ts";
import { parseIfJson } from "../text/json.ts";
import type { Convention, SpanContext, SpanKind } from "./convention.ts";
import { withCachedInput } from "./usage.ts";
import { inEvent, messageList, textAt } from "./values.ts";

const PREFIX = "claude_code.";
const INTERACTION = "claude_code.interaction";
const REQUEST = "claude_code.llm_request";
const TOOL = "claude_code.tool";
const PROMPT = "user_prompt";
const TOOL_INPUT = "tool_input";
/** With detailed tracing, this holds a tool's result, or the messages that are new to the model. */
const NEW_CONTEXT = "new_context";
const MODEL_OUTPUT = "response.model_output";
const REDACTED = "<REDACTED>";
/** Without detailed tracing, these are all that is known of a tool's arguments. */
const ARGUMENTS = Object.entries({
  command: "full_command",
  file_path: "file_path",
  skill: "skill_name",
  subagent_type: "subagent_type",
});
/** Detailed tracing starts each text with a line such as `[TOOL INPUT: Bash]`. */
const HEADING = /(?:^|\n\n---\n\n)\[(USER|USER PROMPT|TOOL INPUT|TOOL RESULT)(?:: [^\]\n]*)?\]\n/;

const KINDS = new Map<string, SpanKind>([[INTERACTION, "agent"], [REQUEST, "model"], [
  TOOL,
  "tool",
]]);

/** Claude Code, and the Claude Agent SDK, which runs it. */
export const claudeCode: Convention = {
  recognises: ({ name }) => name.startsWith(PREFIX),
  keys: {
    model: ["model"],
    inputTokens: ["input_tokens"],
    outputTokens: ["output_tokens"],
    cachedTokens: ["cache_read_tokens"],
    cacheWriteTokens: ["cache_creation_tokens"],
    finishReason: ["stop_reason"],
    toolName: ["tool_name"],
    toolCallId: ["tool_use_id"],
    input: [PROMPT, TOOL_INPUT],
    output: [MODEL_OUTPUT],
  },
  readers: {
    // Its `user.id` names an installation.
    user: ({ attributes }) => textAt(attributes, "user.email"),
    input(span) {
      if (span.name === TOOL) return toolArguments(span);
      return span.attributes.get(PROMPT) === REDACTED ? null : undefined;
    },
    output(span) {
      if (span.name !== TOOL) return span.name === INTERACTION ? finalResponse(span) : undefined;
      const texts = ["output", "diff", "content"].map((key) => inEvent(span, "tool.output", key));
      return texts.find(Boolean) ?? textAt(span.attributes, NEW_CONTEXT)?.replace(HEADING, "");
    },
  },
  kind: ({ name }) => KINDS.get(name) ?? "other",
  amendUsage: (usage, { attributes }) =>
    attributes.has("gen_ai.usage.input_tokens") ? undefined : withCachedInput(usage),
  failure: ({ attributes }) =>
    String(attributes.get("success")) === "false" ? textAt(attributes, "error") ?? "" : undefined,
  hidesFailure: ({ name }) => name === INTERACTION,
  inputMessages({ name, attributes }) {
    const text = name === REQUEST ? textAt(attributes, NEW_CONTEXT) : undefined;
    const [, ...pieces] = text?.split(HEADING) ?? [];
    const items = pieces.flatMap((heading, at) =>
      at % 2 ? [] : { role: heading === "TOOL RESULT" ? "tool" : "user", content: pieces[at + 1] }
    );
    return messageList(items, "user");
  },
  outputMessages,
};

function toolArguments({ attributes }: Span): unknown {
  const whole = textAt(attributes, TOOL_INPUT);
  if (whole) return parseIfJson(whole.replace(HEADING, ""));
  const known = ARGUMENTS.filter(([, key]) => attributes.has(key));
  return known.length === 0
    ? undefined
    : Object.fromEntries(known.map(([name, key]) => [name, attributes.get(key)]));
}

/**
 * The model's replies are log records, which belong to the interaction's span and not to the
 * call's.
 */
function responsesIn(span: Span | undefined): SpanEvent[] {
  return span?.events.filter(({ name, attributes }) =>
    name.endsWith("assistant_response") && attributes.get("response") !== REDACTED
  ) ?? [];
}

/**
 * The main agent's last reply. Sub-agents and background tasks, such as naming the session, log
 * theirs under the same interaction.
 */
function finalResponse(span: Span): string | undefined {
  const last = responsesIn(span).findLast(({ attributes }) =>
    /^(repl_main_thread|sdk)/.test(textAt(attributes, "query_source") ?? "sdk")
  );
  return last && textAt(last.attributes, "response");
}

function outputMessages(span: Span, { parent }: SpanContext): Message[] | undefined {
  const id = span.name === REQUEST && span.attributes.get("request_id");
  if (!id) return undefined;
  const reply = [span, parent].flatMap(responsesIn)
    .find(({ attributes }) => attributes.get("request_id") === id);
  return reply && messageList(textAt(reply.attributes, "response"), "assistant");
}
