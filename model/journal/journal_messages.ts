// Rebuilds a journal call's messages as the attributes that OpenInference would have written.
import { INPUT_PREFIX, OUTPUT_PREFIX } from "../conventions/open_inference.ts";
import { parsePython } from "../text/python.ts";
import { asArray, asRecord, asString, type JsonRecord, parseIfJson, textOf } from "../text/json.ts";

export interface CallMessages {
  input: JsonRecord[];
  output: JsonRecord[];
}

/** A call may name one large block many times over, so what it is rebuilt to has a limit. */
const MAX_CALL_CHARACTERS = 64 * 2 ** 20;

/** The text of blocks, by hash. A `Map` fits. */
export interface Blocks {
  get(hash: string): string | undefined;
}

type ReadBlock = (hash: string) => string;

function blockReader(blocks: Blocks): ReadBlock {
  let room = MAX_CALL_CHARACTERS;
  return (hash) => {
    const text = blocks.get(hash);
    if (text === undefined) return `<missing block: ${hash}>`;
    if (text.length > room) return `<block left out, the call is too large: ${hash}>`;
    room -= text.length;
    return text;
  };
}

/** Adds the hash of every block that the messages need. */
export function collectHashes({ input, output }: CallMessages, hashes: Set<string>): void {
  const add = (hash: unknown): unknown => typeof hash === "string" && hashes.add(hash);
  for (const message of input.concat(output)) {
    for (const part of asArray(message.parts)) add(asRecord(part).block_hash);
    for (const call of asArray(message.tool_calls)) add(functionOf(call).arguments_hash);
    for (const image of asArray(message.image_hashes)) add(image);
  }
}

/**
 * The `llm.input_messages.*` and `llm.output_messages.*` attributes of a call.
 *
 * @example
 * messageAttributes({ input: [{ role: "user", content: "Hi" }], output: [] }, new Map());
 */
export function messageAttributes(
  call: CallMessages,
  blocks: Blocks,
): Map<string, string> {
  const readBlock = blockReader(blocks);
  const attributes = new Map<string, string>();
  const lists = [[INPUT_PREFIX, call.input], [OUTPUT_PREFIX, call.output]] as const;
  for (const [prefix, messages] of lists) {
    messages.forEach((message, index) => {
      const start = `${prefix}${index}.message.`;
      flatten(asChatMessage(message), readBlock, (name, value) => {
        if (value !== undefined && value !== null) attributes.set(start + name, textOf(value));
      });
    });
  }
  return attributes;
}

/** The Responses API has items of their own for tool calls, their results and reasoning. */
function asChatMessage(item: JsonRecord): JsonRecord {
  const { type, call_id, name } = item;
  if (type === "function_call") {
    const call = { id: call_id ?? item.id, function: { name, arguments: item.arguments } };
    return { role: "assistant", tool_calls: [call] };
  }
  if (type === "function_call_output") {
    return { role: "tool", tool_call_id: call_id, content: item.output };
  }
  if (type === "reasoning") {
    const pieces = asArray(item.summary).map((piece) => ({ ...asRecord(piece), type }));
    return { role: "assistant", content: pieces };
  }
  const isMessage = type === undefined || type === "message" || item.role !== undefined;
  return isMessage ? item : { ...item, role: "assistant", content: item };
}

/** NOOA passes a Responses API message's list of parts through Python's `str`. This reads them back. */
function printedParts(printed: string): string[] | undefined {
  if (!printed.startsWith("[{'") || !printed.endsWith("}]")) return undefined;
  const texts = asArray(parsePython(printed)).map(asRecord).flatMap(({ text, refusal }) =>
    asString(text ?? refusal) ?? []
  );
  return texts.length > 0 ? texts : undefined;
}

type SetField = (name: string, value: unknown) => void;

function flatten(message: JsonRecord, readBlock: ReadBlock, set: SetField): void {
  const resolve = (hash: unknown): string | undefined =>
    typeof hash === "string" ? readBlock(hash) : undefined;
  let content = message.content;
  if (Array.isArray(message.parts)) {
    content = message.parts.map(asRecord).reduce(
      // Unlike join, + shares the blocks' text between the calls that repeat it.
      (text, part) => text + (resolve(part.block_hash) ?? asString(part.text) ?? ""),
      "",
    );
  }
  if (message.type === "message" && typeof content === "string") {
    content = printedParts(content) ?? content;
  }
  const images = asArray(message.image_hashes).map((hash) => parseIfJson(resolve(hash) ?? ""));

  set("role", message.role);
  set("name", message.name);
  if (!Array.isArray(content)) set("content", content);
  if (Array.isArray(content) || images.length > 0) {
    setContents(
      set,
      [
        Array.isArray(content) ? content : content ? [textOf(content)] : [],
        images.map((image) => typeof image === "string" ? { image_url: image } : image),
      ].flat(),
    );
  }
  set("reasoning_content", message.reasoning_content);
  set("tool_call_id", message.tool_call_id);
  set("function_call_name", asRecord(message.function_call).name);
  set("function_call_arguments_json", asRecord(message.function_call).arguments);
  asArray(message.tool_calls).forEach((call, index) => {
    const start = `tool_calls.${index}.tool_call.`;
    const called = functionOf(call);
    set(`${start}id`, asRecord(call).id);
    set(`${start}function.name`, called.name);
    set(`${start}function.arguments`, resolve(called.arguments_hash) ?? called.arguments);
  });
}

function setContents(set: SetField, items: unknown[]): void {
  items.forEach((item, index) => {
    const start = `contents.${index}.message_content.`;
    const { type, text, image_url, url } = asRecord(item);
    const image = asString(asRecord(image_url).url ?? image_url ?? url);
    set(`${start}type`, image ? "image" : type === "reasoning" ? type : "text");
    if (image) set(`${start}image.image.url`, image);
    else set(`${start}text`, text ?? item);
  });
}

function functionOf(call: unknown): JsonRecord {
  return asRecord(asRecord(call).function);
}
