import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import type { Attributes, AttributeValue } from "../../../model/span/span.ts";
import { STRING } from "../../otlp/attributes.ts";
import { type EncodedSpan, SPAN_TAGS } from "../../otlp/encoded_span.ts";
import type { KeyList } from "../../otlp/key_list.ts";
import type { Lazy } from "./lazy.ts";
import type { Hole } from "./stub.ts";

/** A hole, with a span that has nothing but the hole's fields. */
export interface LazyHole extends Hole {
  /** An attribute's key, or the start of a list's keys. */
  name: string;
  fields: Lazy<EncodedSpan>;
}

export function nameOf({ kind, label }: Hole): string {
  if (kind === "attribute") return keyAt(new protobuf.Reader(label));
  return kind === "list" ? Buffer.from(label).toString() : kind;
}

export function holdsString({ kind, label }: Hole): boolean {
  if (kind !== "attribute") return false;
  const reader = new protobuf.Reader(label);
  keyAt(reader);
  // The value's tag and size are followed by the tag of its type, if that has a size too.
  for (let varints = 2; varints > 0; varints--) reader.uint32();
  return label[reader.pos] === STRING;
}

/** The key of the attribute whose field starts here. A stub's attributes have their key first. */
function keyAt(reader: protobuf.Reader): string {
  for (let varints = 3; varints > 0; varints--) reader.uint32();
  return Buffer.from(reader.bytes()).toString();
}

/** The attributes of a stub and of its holes. Only asking for what is in a hole loads it. */
export class StoredAttributes implements Attributes {
  /** There is none if a hole has a list, because its keys are not known until it is loaded. */
  readonly layout: KeyList | undefined;

  constructor(private readonly stub: EncodedSpan, private readonly holes: readonly LazyHole[]) {
    let layout = stub.attributes.layout;
    for (const { kind, name } of holes) {
      layout = kind === "attribute" ? layout?.with(name).ifShared : undefined;
    }
    this.layout = layout;
  }

  get size(): number {
    return this.holes.reduce(
      (size, { kind, fields }) => size + (kind === "list" ? fields.get().attributes.size : 1),
      this.stub.attributes.size,
    );
  }

  has(key: string): boolean {
    return this.stub.attributes.has(key) || this.#holeOf(key) !== undefined;
  }

  get(key: string): AttributeValue | undefined {
    const value = this.stub.attributes.get(key);
    return value !== undefined ? value : this.#holeOf(key)?.fields.get().attributes.get(key);
  }

  /** In the order in which they were sent. */
  *keys(prefix = ""): Iterable<string> {
    const own = this.stub.attributes.keys()[Symbol.iterator]();
    const reader = new protobuf.Reader(this.stub.bytes);
    for (const hole of [...this.holes, undefined]) {
      while (reader.pos < (hole?.at ?? reader.len)) {
        const tag = reader.tag();
        reader.skipType(tag & 7, 0, tag >>> 3);
        if (tag === SPAN_TAGS.attribute) yield own.next().value!;
      }
      if (hole?.kind === "attribute") yield hole.name;
      else if (hole && (hole.name.startsWith(prefix) || prefix.startsWith(hole.name))) {
        yield* hole.fields.get().attributes.keys();
      }
    }
  }

  #holeOf(key: string): LazyHole | undefined {
    for (const hole of this.holes) {
      const { kind, name, fields } = hole;
      if (kind === "attribute") {
        if (name === key) return hole;
      } else if (key.startsWith(name) && /\d/.test(key.charAt(name.length))) {
        if (fields.get().attributes.has(key)) return hole;
      }
    }
  }
}
