import { Buffer } from "node:buffer";
import { encodeRequest } from "./encode.ts";
import type { EncodedSpan } from "./encoded_span.ts";
import { recordsOf } from "./log_batch.ts";
import { type Field, LOGS_REQUEST, type Message, REQUEST } from "./schema.ts";
import { WireReader } from "./wire_reader.ts";

export type JsonObject = Record<string, unknown>;

/** The spans as one OTLP/JSON request, ready for `JSON.stringify`, with nothing lost. */
export function spansToJson(spans: readonly EncodedSpan[]): JsonObject {
  return readMessage(new WireReader(encodeRequest(spans)), REQUEST);
}

/** A batch's log records as the OTLP/JSON request that would make the same batch again. */
export function logsToJson(batch: EncodedSpan): JsonObject {
  return readMessage(new WireReader(encodeRequest(recordsOf(batch))), LOGS_REQUEST);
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
