import { type Convention, sentBy } from "./convention.ts";

/** The spans that Anthropic's client makes by itself, where they differ from GenAI. */
export const anthropic: Convention = {
  recognises: sentBy(/^com\.anthropic\.sdk/),
  keys: {
    finishReason: ["anthropic.message.stop_reason"],
    output: ["anthropic.tool_result.content"],
  },
};
