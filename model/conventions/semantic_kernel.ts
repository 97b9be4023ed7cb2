import { type Convention, sentBy } from "./convention.ts";
import { textAt } from "./values.ts";

const PROMPT_TOKENS = "gen_ai.response.prompt_tokens";

/** Where Semantic Kernel differs from GenAI, for Python and for .NET. */
export const semanticKernel: Convention = {
  recognises: sentBy(/^(semantic_kernel|Microsoft\.SemanticKernel)/, PROMPT_TOKENS),
  keys: {
    inputTokens: [PROMPT_TOKENS],
    outputTokens: ["gen_ai.response.completion_tokens"],
    input: ["gen_ai.agent.invocation_input"],
    output: ["gen_ai.agent.invocation_output"],
  },
  readers: {
    finishReason: ({ attributes }) =>
      textAt(attributes, "gen_ai.response.finish_reason")?.replace(/^FinishReason\./, ""),
  },
};
