import { type Convention, sentBy } from "./convention.ts";

/** The OpenAI Agents SDK under OpenInference. */
export const openAiAgents: Convention = {
  recognises: sentBy(/openinference.instrumentation.openai.agents/),
  keys: {},
  // The span of the whole workflow ends well whatever its agents do.
  hidesFailure: ({ attributes }) => !attributes.has("graph.node.id"),
};
