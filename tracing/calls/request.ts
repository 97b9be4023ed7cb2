// Reads a provider's request, as its client or LangChain's `invocationParams()` has it.
import type { Attributes } from "@opentelemetry/api";
import { ATTR } from "../attributes.ts";
import { type Fields, firstText, listOf, withoutEmpty } from "../fields.ts";
import type { SpanRecorder } from "../span_recorder.ts";
import { Tuple } from "../values/plain.ts";
import { contentParts } from "./messages.ts";

/** The numeric settings that the GenAI conventions name, and what providers call them. */
const NUMBERS: [attribute: string, ...names: string[]][] = [
  ["gen_ai.request.temperature", "temperature"],
  ["gen_ai.request.top_p", "top_p", "topP"],
  [ATTR.topK, "top_k", "topK"],
  [
    "gen_ai.request.max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "maxOutputTokens",
    "maxTokens",
    "num_predict",
  ],
  ["gen_ai.request.frequency_penalty", "frequency_penalty", "frequencyPenalty"],
  ["gen_ai.request.presence_penalty", "presence_penalty", "presencePenalty"],
  ["gen_ai.request.seed", "seed"],
  ["gen_ai.request.choice.count", "n", "candidateCount"],
];
const NUMBER_NAMES = NUMBERS.flatMap(([attribute, ...names]) =>
  names.map((name) => ({ name, attribute }))
);

/** The conversation in a request. */
export function messagesOf({ messages, input, prompt }: Fields): readonly unknown[] {
  const given = messages ?? input ?? prompt ?? [];
  return Array.isArray(given) ? given : typeof given === "string" ? [given] : [];
}

/** Records all of a request but its model and its conversation. */
export function recordRequest(recorder: SpanRecorder, request: Fields): void {
  const { model: _, messages: __, input: ___, stream, system, instructions, tools, ...rest } =
    request;
  // The Responses API names a stored template by an object.
  if (typeof rest.prompt === "string" || Array.isArray(rest.prompt)) delete rest.prompt;
  recorder.set({ [ATTR.stream]: stream === true || undefined, ...settingsOf(rest) });
  if (!recorder.capturing) return;
  const prompt = contentParts(system ?? instructions);
  if (prompt.length > 0) recorder.setJson("gen_ai.system_instructions", new Tuple(prompt));
  const definitions = listOf(tools ?? rest.toolConfig?.tools).flatMap(toolDefinitions);
  if (definitions.length > 0) recorder.setJson("gen_ai.tool.definitions", new Tuple(definitions));
  // The conventions have no name for a response's schema, a tool choice and much else.
  const parameters = withoutEmpty(rest);
  if (Object.keys(parameters).length > 0) recorder.setJson(ATTR.parameters, parameters);
}

function settingsOf(request: Fields): Attributes {
  // Gemini, Bedrock and Ollama keep their settings one level down.
  const { generationConfig, inferenceConfig, options } = request;
  const settings = { ...options, ...inferenceConfig, ...generationConfig, ...request };
  const attributes: Attributes = {};
  for (const { name, attribute } of NUMBER_NAMES) {
    if (Number.isFinite(settings[name])) attributes[attribute] ??= settings[name];
  }
  const { stop, stop_sequences, stopSequences, reasoning, output_config: output } = settings;
  const stops = [stop ?? stop_sequences ?? stopSequences ?? []].flat();
  const format = settings.response_format ?? settings.text?.format ?? output?.format ??
    settings.output_format ?? settings.responseMimeType ?? settings.format;
  if (stops.length > 0) attributes["gen_ai.request.stop_sequences"] = stops;
  if (format) {
    attributes["gen_ai.output.type"] = /^text/.test(format.type ?? format) ? "text" : "json";
  }
  attributes["gen_ai.request.reasoning.level"] = firstText(
    settings.reasoning_effort,
    reasoning?.effort,
    output?.effort,
  );
  return attributes;
}

/**
 * Converts a function to `{ type, name, description, parameters }`. A provider's built-in tool
 * keeps its own fields.
 */
function toolDefinitions(tool: Fields): Fields[] {
  if (tool.functionDeclarations) return listOf(tool.functionDeclarations).flatMap(toolDefinitions);
  if (tool.lc_namespace) {
    const { name, description, schema } = tool;
    const parameters = schema?.["~standard"]
      ? schema["~standard"].jsonSchema?.input({ target: "draft-07" })
      : schema;
    return [{ type: "function", name, description, parameters }];
  }
  const { type, name, parameters, input_schema, inputSchema, ...rest } = tool.function ??
    tool.toolSpec ?? tool;
  const schema = parameters ?? input_schema ?? inputSchema?.json;
  // The tools of an SDK's tool runner also have their functions, which are not recorded.
  const stated = Object.entries(rest).filter(([, value]) => typeof value !== "function");
  return [{
    type: schema || !(type ?? tool.type) ? "function" : type ?? tool.type,
    name,
    ...Object.fromEntries(stated),
    parameters: schema,
  }];
}
