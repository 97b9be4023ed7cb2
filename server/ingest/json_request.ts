import { Buffer } from "node:buffer";
import { Pacer } from "../../model/span/pacer.ts";
import { OtlpError } from "../otlp/errors.ts";
import { jsonToProtobuf } from "../otlp/from_json.ts";
import { findLists, replaceLists, type Run } from "../otlp/json_lists.ts";
import { MAX_JSON_VALUES } from "../otlp/json_text.ts";
import type { Message } from "../otlp/schema.ts";

/** A smaller body holds others up only briefly, and finding its parts would slow it by a sixth. */
const LARGE_BYTES = 4 * 1024 * 1024;
const UTF8 = new TextDecoder();

/**
 * Converts an OTLP/JSON body to protobuf, and may write over the body. A large one is converted in
 * parts, to the same bytes.
 *
 * @throws {OtlpError}
 */
export async function convertJson(body: Buffer, schema: Message): Promise<Uint8Array> {
  const scopeGroup = schema.contents!.message!.contents!.message!;
  const found = body.length >= LARGE_BYTES && await findLists(body, [scopeGroup.contents!.name]);
  const inParts = found && found.valueCount <= MAX_JSON_VALUES &&
    await convertInParts(body, found.lists, { schema, scopeGroup }).catch((error) => {
      // Only the whole body tells whether this is a fault, and where it is.
      if (!(error instanceof OtlpError)) throw error;
    });
  return inParts || jsonToProtobuf(UTF8.decode(body), { buffer: body, schema });
}

/** Converts each list by itself, and then the rest with a placeholder for each. */
async function convertInParts(
  body: Buffer,
  lists: readonly Run[][],
  { schema, scopeGroup }: { schema: Message; scopeGroup: Message },
): Promise<Uint8Array | undefined> {
  const pacer = new Pacer();
  // The placeholders are random, so that no sender's own text is taken for one.
  const prefix = crypto.randomUUID();
  const converted = new Map<unknown, Uint8Array[]>();
  const [head, tail] = [`{"${scopeGroup.contents!.name}":[`, "]}"].map((text) => Buffer.from(text));
  for (const [index, runs] of lists.entries()) {
    const parts: Uint8Array[] = [];
    for (const { start, end } of runs) {
      if (pacer.isDue(true)) await pacer.rest();
      const buffer = Buffer.concat([head, body.subarray(start, end), tail]);
      parts.push(jsonToProtobuf(UTF8.decode(buffer), { buffer, schema: scopeGroup }));
    }
    // The list was cut at a comma that has no item beside it.
    if (parts.length > 1 && parts.some(({ length }) => length === 0)) return undefined;
    converted.set(prefix + index, parts);
  }
  if (pacer.isDue(true)) await pacer.rest();
  const outline = UTF8.decode(replaceLists(body, lists, (index) => `"${prefix}${index}"`));
  const unused = new Set(converted.keys());
  const request = jsonToProtobuf(outline, {
    buffer: Buffer.allocUnsafe(body.length),
    schema,
    convertedList(placeholder, field): Uint8Array[] | undefined {
      if (field !== scopeGroup.contents) return undefined;
      unused.delete(placeholder);
      return converted.get(placeholder);
    },
  });
  // A list that is somewhere else may be an error, or under a field that OTLP ignores.
  return unused.size === 0 ? request : undefined;
}
