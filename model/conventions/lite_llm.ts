import { toolCallPart } from "../messages/message_parts.ts";
import type { Span } from "../span/span.ts";
import { asRecord } from "../text/json.ts";
import { parsePython } from "../text/python.ts";
import { type Convention, sentBy } from "./convention.ts";
import { genAi } from "./gen_ai.ts";
import { readUsage, withDetails } from "./usage.ts";
import { indexed, textAt, toAmount } from "./values.ts";

const USAGE = "metadata.usage_object";
const COSTS = ["gen_ai.cost.total_cost", "litellm.cost.total"];
/** The user whom the proxy bills, under the attribute names of both formats. */
const USERS = ["end_user_id", "user_id"].flatMap((name) => [
  `metadata.user_api_key_${name}`,
  `litellm.metadata.user_api_key_${name}`,
]);

/** LiteLLM's own callback and its proxy, in both of their formats. */
export const liteLlm: Convention = {
  recognises: sentBy(/^litellm/, COSTS[0]),
  keys: { user: ["llm.user", "litellm.end_user.id", ...USERS], rawUsage: [USAGE] },
  readers: { cost },
  notProviders: ["litellm", "litellm_proxy"],
  metadata: (span) => Object.entries(asRecord(pythonAt(span, "metadata.requester_metadata"))),
  ownNames: /^headers$/,
  amendUsage: (usage, span) => withDetails(usage, readUsage(pythonAt(span, USAGE))),
  outputMessages(span, context) {
    // The first format has the tool calls beside the messages.
    const messages = genAi.outputMessages?.(span, context);
    if (!messages?.length || messages[0].parts.some(({ type }) => type === "tool_call")) {
      return messages;
    }
    for (const item of indexed(span.attributes, "gen_ai.completion.")) {
      const name = item["function_call.name"];
      const given = item["function_call.arguments"];
      if (name) messages[0].parts.push(toolCallPart({ name, arguments: given }));
    }
    return messages;
  },
};

/**
 * LiteLLM states zero for a model that it cannot price, so zero is believed only for a hit in its
 * own cache.
 */
function cost({ attributes }: Span): number | undefined {
  if (attributes.get("litellm.cache_hit") === true) return 0;
  return COSTS.map((key) => toAmount(attributes.get(key))).find(Boolean) ?? undefined;
}

function pythonAt({ attributes }: Span, key: string): unknown {
  return parsePython(textAt(attributes, key) ?? "");
}
