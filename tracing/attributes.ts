/** The attribute names that more than one part of the library writes or reads. */
export const ATTR = {
  session: "session.id",
  truncated: "nodestep.truncated",
  graphName: "nodestep.graph.name",
  threadId: "nodestep.thread_id",
  mermaid: "nodestep.graph.mermaid",
  mermaidId: "nodestep.node.mermaid_id",
  stateBefore: "nodestep.state.before",
  operation: "gen_ai.operation.name",
  provider: "gen_ai.provider.name",
  requestModel: "gen_ai.request.model",
  responseModel: "gen_ai.response.model",
  topK: "gen_ai.request.top_k",
  stream: "gen_ai.request.stream",
  inputTokens: "gen_ai.usage.input_tokens",
  parameters: "llm.invocation_parameters",
  apiType: "openai.api.type",
  runName: "nodestep.run_name",
  cached: "nodestep.cached",
  resultForm: "nodeartifact.result_form",
  resultTypes: "nodeartifact.result_types",
  kind: "openinference.span.kind",
  plugin: "nooa.viewer.plugin",
  agent: "agent.name",
  method: "agent.method",
  callId: "agent.call_id",
  toolCallId: "tool_call.id",
  input: "input.value",
  output: "output.value",
  model: "llm.model_name",
  inputMessages: "llm.input_messages",
  outputMessages: "llm.output_messages",
  promptTokens: "llm.token_count.prompt",
  completionTokens: "llm.token_count.completion",
  toolName: "tool.name",
  exceptionMessage: "exception.message",
  exceptionStack: "exception.stacktrace",
} as const;

/**
 * Marks a run that was stopped, the nodes that it cut short, and a reply that was not read to its
 * end.
 */
export const CANCELLED_EVENT = "nodestep.cancelled";

/** The fields of a flattened OpenInference message, after `<list>.<index>.message.`. */
export const MESSAGE_FIELD = {
  role: "role",
  content: "content",
  toolCallId: "tool_call_id",
} as const;

/** The fields of a flattened tool call, after `tool_calls.<index>.tool_call.`. */
export const CALL_FIELD = {
  id: "id",
  name: "function.name",
  arguments: "function.arguments",
} as const;
