import { type Convention, sentBy } from "./convention.ts";

/** The attributes that Anthropic's client adds to GenAI's. This project's library also uses one. */
export const anthropic: Convention = {
  recognises: sentBy(/^(com\.anthropic\.sdk|nodeartifact)/),
  keys: {
    finishReason: ["anthropic.message.stop_reason"],
    output: ["anthropic.tool_result.content"],
    cacheWrite1hTokens: ["anthropic.usage.cache_creation.ephemeral_1h_input_tokens"],
  },
};
