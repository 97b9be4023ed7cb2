// Reads settings and tools from a request, or from what a span says of one, in any spelling.
import { toNumber } from "../conventions/values.ts";
import {
  asArray,
  asRecord,
  asString,
  isRecord,
  type JsonRecord,
  parseIfJson,
} from "../text/json.ts";
import type { Settings, ToolDefinition } from "./call.ts";

/** Each number's name here, and the other names that providers and SDKs give it. */
const NUMBERS = {
  temperature: [],
  top_p: ["topP"],
  top_k: ["topK"],
  max_tokens: ["max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens"],
  frequency_penalty: ["frequencyPenalty"],
  presence_penalty: ["presencePenalty"],
  seed: [],
  n: ["candidateCount", "choice.count"],
};

/**
 * @example
 * readSettings({ generationConfig: { maxOutputTokens: 500 } }); // { max_tokens: 500 }
 */
export function readSettings(request: JsonRecord): Settings {
  const fields = { ...asRecord(request.generationConfig), ...request };
  const numbers = Object.entries(NUMBERS).map(([name, others]) => [
    name,
    toNumber([name, ...others].map((key) => fields[key]).find((value) => value != null)),
  ]);
  const output = asRecord(fields.output_config);
  const stops = [fields.stop ?? fields.stop_sequences ?? fields.stopSequences ?? []].flat();
  const settings = {
    ...Object.fromEntries(numbers),
    stop: stops.length > 0 ? stops : null,
    reasoning_effort: asString(
      fields.reasoning_effort ?? asRecord(fields.reasoning).effort ?? output.effort,
    ),
    thinking: fields.thinking,
    parallel_tool_calls: fields.parallel_tool_calls,
    previous_response_id: fields.previous_response_id,
    tool_choice: toolChoice(fields.tool_choice ?? geminiChoice(fields)),
    schema: fields.responseJsonSchema ?? fields.responseSchema ??
      (fields.responseMimeType === "application/json" || null) ??
      schemaOf(fields.response_format ?? asRecord(fields.text).format ?? output.format),
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value != null));
}

function geminiChoice({ toolConfig }: JsonRecord): unknown {
  const { mode, allowedFunctionNames } = asRecord(asRecord(toolConfig).functionCallingConfig);
  const [name, other] = asArray(allowedFunctionNames);
  return mode === "ANY" && name && !other ? { name } : mode;
}

function toolChoice(given: unknown): Settings["tool_choice"] {
  const fields = asRecord(given);
  const name = asString(fields.name ?? asRecord(fields.function).name);
  if (name) return { name };
  const mode = asString(fields.type ?? given)?.toLowerCase();
  if (mode === "any" || mode === "required") return "required";
  return mode === "auto" || mode === "none" ? mode : undefined;
}

function schemaOf(given: unknown): Settings["schema"] {
  const { type, json_schema: inner, schema = asRecord(inner).schema } = asRecord(given);
  return isRecord(schema) ? schema : /^json/.test(`${type}`) || undefined;
}

/** The functions among the tools on offer. Those that a provider runs itself are left out. */
export function readTools(given: unknown): ToolDefinition[] {
  return asArray(given).flatMap((item) => {
    const tool = asRecord(typeof item === "string" ? parseIfJson(item) : item);
    const declared = tool.functionDeclarations ?? tool.function_declarations;
    if (declared) return readTools(declared);
    const fields = isRecord(tool.function) ? tool.function : tool;
    const name = asString(fields.name);
    if (!name || !["function", "custom"].includes(asString(tool.type) ?? "function")) return [];
    return {
      name,
      description: asString(fields.description) || undefined,
      parameters: fields.parameters ?? fields.input_schema ?? fields.inputSchema ??
        fields.parametersJsonSchema ?? fields.parameters_json_schema,
    };
  });
}
