import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { checkDepth, OtlpError } from "./errors.ts";
import { parseExactly, parseJsonText } from "./json_text.ts";
import { describeOther } from "./other_formats.ts";
import { ANY_VALUE, type Field, type Message, REQUEST } from "./schema.ts";

const HEX = /^(?:[0-9a-f]{2})*$/i;
const BASE64 = /^[\w+/-]*={0,2}$/;
/** A span id or a trace id in base64, as protobuf's own JSON writes it and OTLP did before 1.0. */
const BASE64_ID = /^(?:[\w+/-]{11}=|[\w+/-]{22}==)$/;
const NUMBER = /^(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|NaN|-?Infinity)$/i;
/** Reusable buffers for a span id and a trace id, by their length in hex digits. */
const ID_BYTES: Record<number, Buffer> = { 16: Buffer.alloc(8), 32: Buffer.alloc(16) };
const INT64 = new DataView(new ArrayBuffer(8));

/** Parsing has rounded a long integer, so the text must be parsed exactly. */
export class RoundedNumber extends Error {}

class FieldError extends OtlpError {
  readonly path: (string | number)[] = [];
}

interface ConvertOptions {
  /** The protobuf is written to it if it fits. */
  buffer?: Buffer;
  schema?: Message;
  /** Given a list's first item, returns the list's fields if they are protobuf already. */
  convertedList?(first: unknown, field: Field): readonly Uint8Array[] | undefined;
}

/**
 * Converts OTLP/JSON to the equivalent protobuf request.
 *
 * @throws {OtlpError} naming the field at fault.
 */
export function jsonToProtobuf(text: string, options: ConvertOptions = {}): Uint8Array {
  const { buffer = Buffer.allocUnsafe(text.length), schema = REQUEST } = options;
  const request = parseJsonText(text);
  checkIsRequest(request, schema);
  try {
    return objectToProtobuf(request, { ...options, buffer, exact: false });
  } catch (error) {
    if (!(error instanceof RoundedNumber)) throw error;
    return objectToProtobuf(parseExactly(text), { ...options, buffer });
  }
}

/** OTLP ignores unknown fields, so any other tool's traces would pass for an empty request. */
function checkIsRequest(request: unknown, schema: Message): void {
  if (typeof request !== "object" || request === null) return;
  if ("openResourceSpans" in request) {
    throw new OtlpError(
      'a line of an export with spans that are still open. Use "nodeartifact import"',
    );
  }
  const names = Array.isArray(request) ? [""] : Object.keys(request);
  if (names.length === 0 || names.some((name) => schema.byName.has(name))) return;
  throw new OtlpError(describeOther(request, schema.contents!.name));
}

interface ObjectOptions extends ConvertOptions {
  /** Whether the request's numbers are known not to have been rounded by parsing. */
  exact?: boolean;
}

/** As `jsonToProtobuf`, for a parsed request. */
export function objectToProtobuf(
  request: unknown,
  { buffer = Buffer.allocUnsafe(256), exact = true, schema = REQUEST, convertedList }:
    ObjectOptions = {},
): Uint8Array {
  const writer = new JsonWriter(exact, convertedList);
  writer.buf = buffer;
  try {
    writer.message(request, schema, -1);
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    const path = error.path.map((part) => typeof part === "number" ? `[${part}]` : `.${part}`);
    throw new OtlpError(`${path.join("").slice(1) || "the request"} ${error.message}`);
  }
  return writer.buf.subarray(0, writer.pos);
}

class JsonWriter extends protobuf.BufferWriter {
  constructor(readonly exact: boolean, readonly convertedList: ConvertOptions["convertedList"]) {
    super();
  }

  message(value: unknown, message: Message, depth: number): void {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      throw mismatch("an object", value);
    }
    if (message === ANY_VALUE) checkDepth(++depth);
    if (message.contents) checkContents(value, message);
    for (const name in value) {
      const field = message.byName.get(name);
      const item = (value as Record<string, unknown>)[name];
      if (field === undefined || item === null || item === undefined) continue;
      let index = -1;
      try {
        if (!field.repeated) this.#field(item, field, depth);
        else if (!Array.isArray(item)) throw mismatch("an array", item);
        else {
          const converted = this.convertedList?.(item[0], field);
          if (converted) converted.forEach((bytes) => this.raw(bytes));
          else for (index = 0; index < item.length; index++) this.#field(item[index], field, depth);
        }
      } catch (error) {
        if (error instanceof FieldError) error.path.unshift(name, ...index < 0 ? [] : [index]);
        throw error;
      }
    }
  }

  #field(value: unknown, field: Field, depth: number): unknown {
    this.uint32(field.tag);
    switch (field.type) {
      case "message":
        this.fork();
        this.message(value, field.message!, depth);
        return this.ldelim();
      case "string":
        if (typeof value !== "string") throw mismatch("a string", value);
        return this.string(value);
      case "id":
        if (typeof value === "string" && value.endsWith("=") && BASE64_ID.test(value)) {
          return this.bytes(Buffer.from(value, "base64"));
        }
        return this.#id(matching(value, HEX, "hex digits in pairs"));
      case "bytes":
        return this.bytes(Buffer.from(matching(value, BASE64, "base64"), "base64"));
      case "bool":
        if (typeof value !== "boolean") throw mismatch("true or false", value);
        return this.bool(value);
      case "double":
        if (typeof value === "number") return this.double(value);
        return this.double(Number(matching(value, NUMBER, "a number")));
      case "enum":
        if (typeof value === "string" && field.names!.includes(value)) {
          return this.int32(field.names!.indexOf(value));
        }
        return this.int32(Number(this.#sizedInteger(value, BigInt.asIntN, 32)));
      case "uint32":
      case "fixed32":
        return this[field.type](Number(this.#sizedInteger(value, BigInt.asUintN, 32)));
      case "int64":
        return this.int64(toLong(this.#sizedInteger(value, BigInt.asIntN, 64)));
      case "time": {
        // A time that does not fit is written as the largest one. Only its span is then rejected,
        // like any with a time past 2^63, and the rest of the request is stored.
        const time = this.#integer(value);
        return this.fixed64(toLong(BigInt.asUintN(64, time) === time ? time : -1n));
      }
    }
  }

  #id(hex: string): unknown {
    const bytes = ID_BYTES[hex.length] ?? Buffer.alloc(hex.length / 2);
    bytes.write(hex, "hex");
    return this.bytes(bytes);
  }

  #sizedInteger(
    value: unknown,
    wrap: (bits: number, value: bigint) => bigint,
    bits: number,
  ): bigint {
    const integer = this.#integer(value);
    if (wrap(bits, integer) !== integer) throw mismatch(`an integer of ${bits} bits`, value);
    return integer;
  }

  #integer(value: unknown): bigint {
    if (typeof value === "string" && /^-?\d{1,40}$/.test(value)) return BigInt(value);
    const number = typeof value === "string" && NUMBER.test(value) ? Number(value) : value;
    if (!Number.isInteger(number)) throw mismatch("an integer", value);
    if (!this.exact && !Number.isSafeInteger(number)) throw new RoundedNumber();
    return BigInt(number as number);
  }
}

/**
 * Refuses a group that lacks its list of spans or logs and has a list of objects under an unknown
 * name. OTLP would ignore that field, and its spans would be lost without an error.
 */
function checkContents(group: object, { byName, contents }: Message): void {
  const fields = Object.entries(group);
  if (fields.some(([name]) => byName.get(name) === contents)) return;
  const [stray] =
    fields.find(([name, value]) =>
      !byName.has(name) && Array.isArray(value) && typeof value[0] === "object"
    ) ?? [];
  if (stray === undefined) return;
  throw new FieldError(
    `must have "${contents!.name}", but has ${JSON.stringify(stray.slice(0, 40))}`,
  );
}

function toLong(value: bigint): protobuf.Long {
  INT64.setBigInt64(0, value);
  return { low: INT64.getInt32(4), high: INT64.getInt32(0), unsigned: false };
}

function matching(value: unknown, pattern: RegExp, expected: string): string {
  if (typeof value !== "string" || !pattern.test(value)) throw mismatch(expected, value);
  return value;
}

function mismatch(expected: string, value: unknown): FieldError {
  const actual = typeof value === "string"
    ? JSON.stringify(value.slice(0, 40))
    : Array.isArray(value)
    ? "an array"
    : value !== null && typeof value === "object"
    ? "an object"
    : String(value);
  return new FieldError(`must be ${expected}, but is ${actual}`);
}
