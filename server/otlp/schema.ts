// The fields of opentelemetry/proto/trace/v1/trace.proto, for the code that walks whole messages.

const VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5;

const WIRE_TYPES = {
  string: DELIMITED,
  bytes: DELIMITED,
  id: DELIMITED,
  message: DELIMITED,
  bool: VARINT,
  uint32: VARINT,
  int64: VARINT,
  enum: VARINT,
  time: FIXED64,
  double: FIXED64,
  fixed32: FIXED32,
};

export type FieldType = keyof typeof WIRE_TYPES;

export interface Field {
  name: string;
  tag: number;
  type: FieldType;
  repeated: boolean;
  message?: Message;
  /** An enum's names, by value. */
  names?: readonly string[];
}

export class Message {
  readonly byTag: (Field | undefined)[] = [];
  /** By its camelCase and its snake_case name. */
  readonly byName: Map<string, Field> = new Map();

  add(number: number, name: string, type: FieldType, more: Partial<Field> = {}): this {
    const tag = number << 3 | WIRE_TYPES[type];
    const { repeated = false, message, names } = more;
    const field = { name, tag, type, repeated, message, names };
    this.byTag[tag] = field;
    this.byName.set(name, field);
    this.byName.set(name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), field);
    return this;
  }

  one(number: number, name: string, message: Message): this {
    return this.add(number, name, "message", { message });
  }

  many(number: number, name: string, message: Message): this {
    return this.add(number, name, "message", { message, repeated: true });
  }

  attributes(number: number): this {
    return this.many(number, "attributes", KEY_VALUE)
      .add(number + 1, "droppedAttributesCount", "uint32");
  }
}

export const ANY_VALUE: Message = new Message();
const KEY_VALUE = new Message().add(1, "key", "string").one(2, "value", ANY_VALUE);

ANY_VALUE
  .add(1, "stringValue", "string")
  .add(2, "boolValue", "bool")
  .add(3, "intValue", "int64")
  .add(4, "doubleValue", "double")
  .one(5, "arrayValue", new Message().many(1, "values", ANY_VALUE))
  .one(6, "kvlistValue", new Message().many(1, "values", KEY_VALUE))
  .add(7, "bytesValue", "bytes");

export const EVENT: Message = new Message()
  .add(1, "timeUnixNano", "time")
  .add(2, "name", "string")
  .attributes(3);

export const LINK: Message = new Message()
  .add(1, "traceId", "id")
  .add(2, "spanId", "id")
  .add(3, "traceState", "string")
  .attributes(4)
  .add(6, "flags", "fixed32");

const STATUS = new Message().add(2, "message", "string").add(3, "code", "enum", {
  names: ["UNSET", "OK", "ERROR"].map((name) => `STATUS_CODE_${name}`),
});

const SPAN = new Message()
  .add(1, "traceId", "id")
  .add(2, "spanId", "id")
  .add(3, "traceState", "string")
  .add(4, "parentSpanId", "id")
  .add(5, "name", "string")
  .add(6, "kind", "enum", {
    names: ["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"]
      .map((name) => `SPAN_KIND_${name}`),
  })
  .add(7, "startTimeUnixNano", "time")
  .add(8, "endTimeUnixNano", "time")
  .attributes(9)
  .many(11, "events", EVENT)
  .add(12, "droppedEventsCount", "uint32")
  .many(13, "links", LINK)
  .add(14, "droppedLinksCount", "uint32")
  .one(15, "status", STATUS)
  .add(16, "flags", "fixed32");

const ENTITY_REF = new Message()
  .add(1, "schemaUrl", "string")
  .add(2, "type", "string")
  .add(3, "idKeys", "string", { repeated: true })
  .add(4, "descriptionKeys", "string", { repeated: true });

export const RESOURCE: Message = new Message().attributes(1).many(3, "entityRefs", ENTITY_REF);

export const SCOPE: Message = new Message()
  .add(1, "name", "string")
  .add(2, "version", "string")
  .attributes(3);

const SCOPE_SPANS = new Message()
  .one(1, "scope", SCOPE)
  .many(2, "spans", SPAN)
  .add(3, "schemaUrl", "string");

const RESOURCE_SPANS = new Message()
  .one(1, "resource", RESOURCE)
  .many(2, "scopeSpans", SCOPE_SPANS)
  .add(3, "schemaUrl", "string");

export const REQUEST: Message = new Message().many(1, "resourceSpans", RESOURCE_SPANS);
