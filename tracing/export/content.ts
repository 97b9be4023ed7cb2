// Lists the attributes in which other instrumentations record prompts, replies and other content.

/** The starts of the attributes' names, by convention or SDK. */
const CONTENT = new RegExp(
  "^(?:" + [
    // OpenInference and OpenLLMetry.
    /(?:input|output)\.value$/,
    /llm\.(?:(?:in|out)put_messages|prompts|prompt_template|choices|reasoning_content)/,
    /llm\.(?:tools|function_call|invocation_parameters|request\.functions)/,
    /tool\.(?:description|parameters|json_schema)|tool_call\.function\.arguments/,
    /(?:retrieval|reranker|embedding)\.(?:\w*documents|query|embeddings)/,
    /traceloop\.(?:entity\.(?:in|out)put$|prompt\.template)/,
    // OpenTelemetry's GenAI conventions.
    /gen_ai\.(?:(?:in|out)put(?!\.type$)|prompt(?!\.name$)|completion|system_instructions)/,
    /gen_ai\.tool\.(?:call\.(?:arg|result)|definitions|description)/,
    /gen_ai\.(?:retrieval\.(?:documents|query)|request\.structured_output_schema)/,
    // The Vercel AI SDK.
    /ai\.(?:prompt|schema|documents|embeddings?$|values?$|toolCall\.(?:args|result|input|output))/,
    /ai\.re(?:sponse|sult)\.(?:text|object|toolCalls|reasoning|files)/,
    // Mastra and Langfuse.
    /(?:mastra\.\w+|langfuse\.(?:observation|trace))\.(?:in|out)put$/,
    /exception\.(?:message|stacktrace)$|error\.message$/,
  ].map((pattern) => pattern.source).join("|") + ")",
);

/** The events in which older conventions put a message, and vector stores a search's results. */
export const CONTENT_EVENT: RegExp = /^(?:gen_ai\.(?:\w+\.message$|choice$|content\.)|db\.query\.)/;

/** Whether an attribute is left out when `captureContent` is `false`. */
export function isContent(key: string): boolean {
  return CONTENT.test(key);
}
