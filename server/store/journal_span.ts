import protobuf from "protobufjs/minimal.js";
import type { Attributes, AttributeValue } from "../../model/span/span.ts";
import { EncodedSpan } from "../otlp/encoded_span.ts";
import { WireReader } from "../otlp/wire_reader.ts";

const ATTRIBUTE = 74, KEY = 10, VALUE = 18, STRING = 10;
/** The part of an attribute's name that says which message it is of. */
const MESSAGE = /^llm\.(?:in|out)put_messages\.\d+\./;

/**
 * The span with the journal's messages among its attributes and in its bytes. Each call repeats the
 * conversation so far, and most readers want few of them, so they are rebuilt only when asked for.
 */
export function withMessages(span: EncodedSpan, rebuild: () => Map<string, string>): EncodedSpan {
  const attributes = new JoinedAttributes(span.attributes, rebuild);
  const joined = new EncodedSpan(new WireReader(span.bytes), span.resource, span.scope, span.open);
  let bytes: Uint8Array | undefined;
  return Object.defineProperties(joined, {
    attributes: { value: attributes },
    bytes: { get: () => bytes ??= encode(span.bytes, attributes) },
    byteLength: { get: () => joined.bytes.length },
  });
}

class JoinedAttributes implements Attributes {
  #messages: Map<string, string> | undefined;
  #kept: Set<string> | undefined;

  constructor(
    private readonly own: Attributes,
    private readonly rebuild: () => Map<string, string>,
  ) {}

  get messages(): Map<string, string> {
    return this.#messages ??= this.rebuild();
  }

  /** The span's own attributes, less the messages at the indexes that the journal covers. */
  get kept(): Set<string> {
    if (this.#kept !== undefined) return this.#kept;
    const messageOf = (key: string): string | undefined => MESSAGE.exec(key)?.[0];
    const own = [...this.own.keys()];
    const covered = new Set(own.some(messageOf) ? this.messages.keys().map(messageOf) : []);
    return this.#kept = new Set(own.filter((key) => !covered.has(messageOf(key))));
  }

  get size(): number {
    return this.kept.size + this.messages.size;
  }

  has(key: string): boolean {
    return MESSAGE.test(key) ? this.messages.has(key) || this.kept.has(key) : this.own.has(key);
  }

  get(key: string): AttributeValue | undefined {
    if (!MESSAGE.test(key)) return this.own.get(key);
    return this.kept.has(key) ? this.own.get(key) : this.messages.get(key);
  }

  *keys(): Iterable<string> {
    yield* this.kept;
    yield* this.messages.keys();
  }
}

function encode(span: Uint8Array, { kept, messages }: JoinedAttributes): Uint8Array {
  const writer = new protobuf.Writer();
  for (const reader = new WireReader(span); reader.more;) {
    const start = reader.pos;
    const tag = reader.tag();
    const stays = tag !== ATTRIBUTE || kept.has(reader.at(reader.pos, readKey));
    reader.skipField(tag);
    if (stays) writer.raw(span.subarray(start, reader.pos));
  }
  for (const [key, text] of messages) {
    writer.uint32(ATTRIBUTE).fork().uint32(KEY).string(key)
      .uint32(VALUE).fork().uint32(STRING).string(text).ldelim().ldelim();
  }
  return writer.finish();
}

function readKey(reader: WireReader): string {
  let key = "";
  while (reader.more) {
    const tag = reader.tag();
    if (tag === KEY) key = reader.name();
    else reader.skipField(tag);
  }
  return key;
}
