import type { Message } from "../messages/messages.ts";
import type { Convention } from "./convention.ts";
import { inEvent, messageList, textAt } from "./values.ts";

export const PROMPT = "gen_ai.prompt";
export const COMPLETION = "gen_ai.completion";

const SPEAKER = /(?:^|\n)(system|developer|user|assistant|tool): /;

/** Attributes that the GenAI conventions have dropped, but that SDKs still send. */
export const genAiLegacy: Convention = {
  keys: {
    inputTokens: ["gen_ai.usage.prompt_tokens"],
    outputTokens: ["gen_ai.usage.completion_tokens"],
    input: [PROMPT],
    output: [COMPLETION],
  },
  readers: {
    input: (span) => inEvent(span, "gen_ai.content.prompt", PROMPT),
    output: (span) => inEvent(span, "gen_ai.content.completion", COMPLETION),
  },
  inputMessages: (span) =>
    transcript(textAt(span.attributes, PROMPT) ?? inEvent(span, "gen_ai.content.prompt", PROMPT)),
};

/** A conversation in one text, in which each message starts a line with its role. */
function transcript(text: string | undefined): Message[] | undefined {
  if (text?.search(SPEAKER) !== 0) return undefined;
  const [, ...pieces] = text.split(SPEAKER);
  const items = pieces.flatMap((role, at) => at % 2 ? [] : { role, content: pieces[at + 1] });
  return messageList(items, "user");
}
