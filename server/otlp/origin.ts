import type { Attributes, Resource, Scope } from "../../model/span/span.ts";
import { EncodedAttributes } from "./attributes.ts";
import { OtlpError } from "./errors.ts";
import { type Message, RESOURCE, SCOPE } from "./schema.ts";
import type { ValueCount } from "./value_count.ts";
import type { WireReader } from "./wire_reader.ts";

// These are the tags of a group's `resource` or `scope` field, and of its `schema_url`.
const DESCRIPTION = 10, SCHEMA_URL = 26;
/**
 * Encoders write each of those two fields once. Protobuf allows repeats, and this many are kept.
 */
const MAX_FIELDS = 16;

/** The tag of the scopes in a resource group, and of the spans in a scope group. */
export const MEMBER = 18;

/** What the spans of one group share: their resource or their scope. */
export class Origin implements Resource, Scope, ValueCount {
  name = "";
  version = "";
  schemaUrl = "";
  droppedAttributes = 0;
  readonly attributes: Attributes;
  /** The group's fields other than its members, as they were sent. */
  readonly fields: Uint8Array[] = [];
  byteLength = 0;
  readonly attributeCount: number;
  readonly valueCount: number;

  /** Reads the group that the reader has entered, and leaves the reader at its start. */
  constructor(reader: WireReader, kind: "resource" | "scope") {
    const attributes = this.attributes = new EncodedAttributes(reader);
    const groupStart = reader.pos;
    reader.resetCounts();
    while (reader.more) {
      const start = reader.pos;
      const tag = reader.tag();
      if (tag === DESCRIPTION) {
        this.#describe(reader, kind === "scope" ? SCOPE : RESOURCE, attributes);
      } else if (tag === SCHEMA_URL) this.schemaUrl = reader.name();
      else {
        reader.skipField(tag);
        continue;
      }
      if (this.fields.push(reader.buf.subarray(start, reader.pos)) > MAX_FIELDS) {
        throw new OtlpError(`a group repeats its ${kind} or schema URL over ${MAX_FIELDS} times`);
      }
      this.byteLength += reader.pos - start;
    }
    this.attributeCount = reader.attributeCount;
    this.valueCount = reader.valueCount;
    reader.pos = groupStart;
  }

  #describe(reader: WireReader, message: Message, attributes: EncodedAttributes): void {
    const outer = reader.enter();
    while (reader.more) {
      const tag = reader.tag();
      const field = message.byTag[tag];
      if (field?.name === "attributes") attributes.readPair(tag);
      else if (field?.name === "droppedAttributesCount") this.droppedAttributes = reader.uint32();
      else if (field?.name === "name" || field?.name === "version") {
        this[field.name] = reader.name();
      } else if (field?.message) reader.check(field.message);
      else reader.skipField(tag);
    }
    reader.leave(outer);
  }
}
