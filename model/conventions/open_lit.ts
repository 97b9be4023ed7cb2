import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { asArray, parseJson } from "../text/json.ts";
import { type Convention, sentBy } from "./convention.ts";
import { OUTPUT_MESSAGES } from "./gen_ai.ts";
import { COMPLETION } from "./gen_ai_legacy.ts";
import { withCachedInput } from "./usage.ts";
import { messageList, textAt, toAmount } from "./values.ts";

const ARGUMENTS = "gen_ai.tool.args";
/** The instrumentations whose input count leaves out the cached tokens, as the provider's does. */
const NET_INPUT = /\.(anthropic|bedrock)$/;

/** Where OpenLIT differs from GenAI. */
export const openLit: Convention = {
  recognises: sentBy(/^openlit/),
  keys: { input: ["gen_ai.tool.input"], output: ["gen_ai.tool.output"] },
  // It states zero for a model that it has no price of.
  readers: { cost: ({ attributes }) => toAmount(attributes.get("gen_ai.usage.cost")) || null },
  amendUsage: (usage, { scope }) => NET_INPUT.test(scope.name) ? withCachedInput(usage) : undefined,
  outputMessages: callsBesideText,
};

/**
 * Older versions record a model's tool calls as comma-separated lists of names, ids and arguments.
 */
function callsBesideText({ attributes }: Span): Message[] | undefined {
  if (!attributes.has(ARGUMENTS) || attributes.has(OUTPUT_MESSAGES)) return undefined;
  const [names, ids] = ["name", "call.id"].map((key) =>
    textAt(attributes, `gen_ai.tool.${key}`)?.split(", ").filter(Boolean) ?? []
  );
  const given = asArray(parseJson(`[${textAt(attributes, ARGUMENTS)}]`));
  const toolCalls = names.map((name, at) => ({ name, id: ids[at], arguments: given[at] }));
  if (toolCalls.length === 0) return undefined;
  const content = textAt(attributes, COMPLETION);
  return messageList({ role: "assistant", content, toolCalls }, "assistant");
}
