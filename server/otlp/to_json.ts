import { Buffer } from "node:buffer";
import { encodeRequest } from "./encode.ts";
import type { EncodedSpan } from "./encoded_span.ts";
import { recordsOf } from "./log_batch.ts";
import { type Field, LOGS_REQUEST, type Message, REQUEST } from "./schema.ts";
import { WireReader } from "./wire_reader.ts";

/** A message of up to this size is converted in one step. */
const PIECE_BYTES = 128 * 1024;

export type JsonObject = Record<string, unknown>;

/** The spans as one OTLP/JSON request, ready for `JSON.stringify`, with nothing lost. */
export function spansToJson(spans: readonly EncodedSpan[]): JsonObject {
  return readMessage(new WireReader(encodeRequest(spans)), REQUEST);
}

/** The text of `spansToJson` in pieces, so that other work can be done between them. */
export function spansToJsonText(spans: readonly EncodedSpan[]): Generator<string> {
  return messageText(new WireReader(encodeRequest(spans)), REQUEST);
}

/** In pieces, a batch's log records as the OTLP/JSON request that would make the same batch again. */
export function logsToJsonText(batch: EncodedSpan): Generator<string> {
  return messageText(new WireReader(encodeRequest(recordsOf(batch))), LOGS_REQUEST);
}

function* messageText(reader: WireReader, message: Message): Generator<string> {
  if (reader.len - reader.pos <= PIECE_BYTES) {
    return yield JSON.stringify(readMessage(reader, message));
  }
  let text = "{", separator = "";
  for (const [field, positions] of positionsOfFields(reader, message)) {
    text += `${separator}"${field.name}":${field.repeated ? "[" : ""}`;
    separator = "";
    for (const position of field.repeated ? positions : positions.slice(-1)) {
      text += separator;
      separator = ",";
      reader.pos = position;
      const isLarge = field.message !== undefined && reader.size() > PIECE_BYTES;
      reader.pos = position;
      if (isLarge) {
        yield text;
        text = "";
        const outer = reader.enter();
        yield* messageText(reader, field.message!);
        reader.leave(outer);
      } else if ((text += JSON.stringify(read(reader, field))).length >= PIECE_BYTES) {
        yield text;
        text = "";
      }
    }
    if (field.repeated) text += "]";
  }
  yield `${text}}`;
}

/** Protobuf allows other fields between the items of a list, and JSON does not. */
function positionsOfFields(reader: WireReader, message: Message): Map<Field, number[]> {
  const positions = new Map<Field, number[]>();
  while (reader.more) {
    const tag = reader.tag();
    const field = message.byTag[tag];
    if (field) {
      if (!positions.has(field)) positions.set(field, []);
      positions.get(field)!.push(reader.pos);
    }
    reader.skipField(tag);
  }
  return positions;
}

function readMessage(reader: WireReader, message: Message): JsonObject {
  const object: JsonObject = {};
  while (reader.more) {
    const tag = reader.tag();
    const field = message.byTag[tag];
    if (field === undefined) reader.skipField(tag);
    else if (field.repeated) ((object[field.name] ??= []) as unknown[]).push(read(reader, field));
    else object[field.name] = read(reader, field);
  }
  return object;
}

function read(reader: WireReader, field: Field): unknown {
  switch (field.type) {
    case "message": {
      const outer = reader.enter();
      const object = readMessage(reader, field.message!);
      reader.leave(outer);
      return object;
    }
    case "string":
      return field.name === "key" ? reader.name() : reader.text();
    case "id":
      return reader.hex();
    case "bytes":
      return Buffer.from(reader.bytes()).toString("base64");
    case "int64":
      return String(reader.integer());
    case "time":
      return String(reader.time());
    case "enum":
      return reader.int32();
    case "double": {
      const number = reader.double();
      if (Object.is(number, -0)) return "-0";
      return Number.isFinite(number) ? number : String(number);
    }
    default:
      return reader[field.type]();
  }
}
