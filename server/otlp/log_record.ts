import { type Attributes, EVENT_NAME } from "../../model/span/span.ts";
import { EncodedAttributes } from "./attributes.ts";
import { faultOfIds, readMembers } from "./decode.ts";
import type { Origin } from "./origin.ts";
import { ANY_VALUE, LOG_RECORD, SEVERITY_NAMES } from "./schema.ts";
import { excessOf, isWithinLimits, type ValueCount } from "./value_count.ts";
import type { WireReader } from "./wire_reader.ts";

/** A larger resource and scope would be stored again for each span that has logs. */
const MAX_ORIGIN_BYTES = 256 * 1024;

export const NAMES_NO_SPAN = "it names no span";

/** A checked log record. Its body and attributes stay in the request's bytes. */
export class LogRecord implements ValueCount {
  traceId = "";
  spanId = "";
  timeUnixNano = 0n;
  observedTimeUnixNano = 0n;
  severityNumber = 0;
  severityText = "";
  flags = 0;
  eventName = "";
  droppedAttributesCount = 0;
  /** An `AnyValue`, with its length in front. */
  body: Uint8Array | undefined;
  readonly bytes: Uint8Array;
  /** What it is called as an event of its span. */
  readonly name: string;
  readonly attributeCount: number;
  readonly valueCount: number;

  /** Reads the record that the reader has entered. */
  constructor(reader: WireReader, readonly resource: Origin, readonly scope: Origin) {
    const attributes = new EncodedAttributes(reader);
    this.bytes = reader.buf.subarray(reader.pos, reader.len);
    reader.resetCounts();
    while (reader.more) {
      const tag = reader.tag();
      const field = LOG_RECORD.byTag[tag]?.name;
      const start = reader.pos;
      if (field === "attributes") attributes.readPair(tag);
      else if (field === "body") {
        reader.check(ANY_VALUE);
        this.body = reader.buf.subarray(start, reader.pos);
      } else if (field === "traceId" || field === "spanId") this[field] = reader.hex();
      else if (field === "timeUnixNano" || field === "observedTimeUnixNano") {
        this[field] = reader.time();
      } else if (field === "severityText" || field === "eventName") this[field] = reader.name();
      else if (field === "severityNumber") this[field] = reader.int32();
      else if (field === "droppedAttributesCount") this[field] = reader.uint32();
      else if (field === "flags") this[field] = reader.fixed32();
      else reader.skipField(tag);
    }
    this.attributeCount = reader.attributeCount;
    this.valueCount = reader.valueCount;
    // Past a limit, the attributes have not all been checked.
    this.name = isWithinLimits(this) ? nameOf(this.eventName, attributes) : "";
  }

  /** When it happened or, where the sender does not say, when it was seen. */
  get time(): bigint {
    return this.timeUnixNano || this.observedTimeUnixNano;
  }

  get severity(): string {
    return this.severityText || (this.severityNumber && SEVERITY_NAMES[this.severityNumber]) || "";
  }

  /** Why it cannot be stored, or null if it can. */
  get rejection(): string | null {
    if (/^0*$/.test(this.traceId) || /^0*$/.test(this.spanId)) return NAMES_NO_SPAN;
    if (this.resource.byteLength + this.scope.byteLength > MAX_ORIGIN_BYTES) {
      return `its resource and scope are over the limit of ${MAX_ORIGIN_BYTES / 1024} KiB`;
    }
    return faultOfIds(this) ?? excessOf(this);
  }
}

function nameOf(eventName: string, attributes: Attributes): string {
  const named = eventName || attributes.get(EVENT_NAME);
  const isException = attributes.has("exception.type") || attributes.has("exception.message");
  return named && typeof named === "string" ? named : isException ? "exception" : "log";
}

/**
 * Yields every record of a protobuf `ExportLogsServiceRequest`, valid or not.
 *
 * @throws {OtlpError} if any part of the bytes cannot be decoded.
 */
export function readLogRecords(bytes: Uint8Array): Generator<LogRecord> {
  return readMembers(bytes, (reader, resource, scope) => new LogRecord(reader, resource, scope));
}

/** Fields that a log record has and a span has not: its two times, and its span's id. */
const OWN_TAGS = ["timeUnixNano", "observedTimeUnixNano", "spanId"]
  .map((name) => LOG_RECORD.byName.get(name)!.tag);

/** Tells logs from spans, whose requests are alike down to the members. False if it is broken. */
export function isLogsRequest(bytes: Uint8Array): boolean {
  try {
    const verdicts = readMembers(bytes, (reader) => {
      for (let tag; reader.more; reader.skipField(tag)) {
        if (OWN_TAGS.includes(tag = reader.tag())) return true;
      }
      return false;
    });
    return verdicts.next().value === true;
  } catch {
    return false;
  }
}
