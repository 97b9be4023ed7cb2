// The fields of OTLP's trace.proto and logs.proto, for the code that walks whole messages.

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
  /** Each field is here under its camelCase name and under its snake_case name. */
  readonly byName: Map<string, Field> = new Map();

  /**
   * In a request or one of its groups, this is the field that lists the groups, spans or logs
   * inside.
   */
  contents: Field | undefined;

  add(number: number, name: string, type: FieldType, more: Partial<Field> = {}): this {
    const tag = number << 3 | WIRE_TYPES[type];
    const { repeated = false, message, names } = more;
    const field = { name, tag, type, repeated, message, names };
    this.byTag[tag] = field;
    return this.#name(field, name);
  }

  /** Adds another JSON name for a field, such as the one that it had before OTLP 1.0. */
  alias(name: string, other: string): this {
    return this.#name(this.byName.get(name)!, other);
  }

  #name(field: Field, name: string): this {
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

  withContents(number: number, name: string, message: Message): this {
    this.contents = this.many(number, name, message).byName.get(name);
    return this;
  }

  attributes(number: number): this {
    return this.many(number, "attributes", KEY_VALUE)
      .add(number + 1, "droppedAttributesCount", "uint32");
  }
}

export const ANY_VALUE: Message = new Message();
export const KEY_VALUE: Message = new Message().add(1, "key", "string").one(2, "value", ANY_VALUE);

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

const SEVERITIES = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];
/** The names of the severities, indexed by their number. */
export const SEVERITY_NAMES: readonly string[] = [
  "UNSPECIFIED",
  ...SEVERITIES.flatMap((name) => ["", 2, 3, 4].map((step) => name + step)),
];

export const LOG_RECORD: Message = new Message()
  .add(1, "timeUnixNano", "time")
  .add(2, "severityNumber", "enum", {
    names: SEVERITY_NAMES.map((name) => `SEVERITY_NUMBER_${name}`),
  })
  .add(3, "severityText", "string")
  .one(5, "body", ANY_VALUE)
  .attributes(6)
  .add(8, "flags", "fixed32")
  .add(9, "traceId", "id")
  .add(10, "spanId", "id")
  .add(11, "observedTimeUnixNano", "time")
  .add(12, "eventName", "string");

/** A request groups its members by resource, and then by scope. */
function requestOf(signal: "Spans" | "Logs", members: string, member: Message): Message {
  const scopeGroup = new Message()
    .one(1, "scope", SCOPE).alias("scope", "instrumentationLibrary")
    .withContents(2, members, member)
    .add(3, "schemaUrl", "string");
  const resourceGroup = new Message()
    .one(1, "resource", RESOURCE)
    .withContents(2, `scope${signal}`, scopeGroup)
    .alias(`scope${signal}`, `instrumentationLibrary${signal}`)
    .add(3, "schemaUrl", "string");
  return new Message().withContents(1, `resource${signal}`, resourceGroup);
}

/** Tempo calls the resource groups batches. */
export const REQUEST: Message = requestOf("Spans", "spans", SPAN).alias("resourceSpans", "batches");
export const LOGS_REQUEST: Message = requestOf("Logs", "logRecords", LOG_RECORD);
