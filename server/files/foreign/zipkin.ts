// Zipkin's version 2 JSON: a list of records. The client's and the server's side of a call may
// share one id there, and a span may be reported in several parts.
import { createHash } from "node:crypto";
import { groupBy } from "../../../model/text/group_by.ts";
import {
  asArray,
  asRecord,
  isRecord,
  type JsonRecord,
  parseJson,
  textOf,
} from "../../../model/text/json.ts";
import { type ForeignSpan, type Tags, toId, toRequest, toValue } from "./foreign_span.ts";

/**
 * Records are held until they reach this size, so those of one trace need not be next to each other
 * in the file.
 */
const HELD_BYTES = 16 * 1024 * 1024;
const SPANS_PER_REQUEST = 256;
/** An event as OpenTelemetry's exporters write it: `name: {…}`, `"name":{…}` or `name|{…}|0`. */
const EVENT = /^\{?"?([^"{}|]{1,200}?)"?(?:: ?|\|)(\{.*\})(?:\|\d+)?$/s;

interface Side {
  spanId: string;
  /** The server's side of a call whose client has the id. */
  isShared: boolean;
  record: JsonRecord;
}

/** Gathers the records of a file, since a span's id and parent depend on the rest of its trace. */
export class ZipkinSpans {
  /** The held records by trace id. The trace that grew most recently is last. */
  readonly #traces = new Map<string, { records: JsonRecord[]; bytes: number }>();
  #bytes = 0;
  #hasOverflowed = false;

  /** Gives the OTLP/JSON requests of the traces that there is no more room for. */
  *add(record: JsonRecord, bytes: number): Generator<JsonRecord> {
    const traceId = toId(record.traceId, 32);
    const trace = this.#traces.get(traceId) ?? { records: [], bytes: 0 };
    this.#traces.delete(traceId);
    this.#traces.set(traceId, trace);
    trace.records.push(record);
    trace.bytes += bytes;
    if ((this.#bytes += bytes) <= HELD_BYTES) return;
    yield* this.flush(HELD_BYTES / 2);
    this.#hasOverflowed = true;
  }

  *flush(keptBytes = -1): Generator<JsonRecord> {
    for (const [traceId, { records, bytes }] of this.#traces) {
      if (this.#bytes <= keptBytes) return;
      this.#traces.delete(traceId);
      this.#bytes -= bytes;
      const spans = spansOf(traceId, records, keptBytes < 0 && !this.#hasOverflowed);
      for (let from = 0; from < spans.length; from += SPANS_PER_REQUEST) {
        yield toRequest(spans.slice(from, from + SPANS_PER_REQUEST));
      }
    }
  }
}

/** Unless the records are known to be `complete`, a client's side may be elsewhere in the file. */
function spansOf(traceId: string, records: JsonRecord[], complete: boolean): ForeignSpan[] {
  const byId = new Map<string, Side[]>();
  for (const [id, some] of groupBy(records, (record) => toId(record.id, 16))) {
    byId.set(id, sidesOf(id, some, complete));
  }
  /** What a server does for a call belongs to the server's side of it. */
  const parentOf = (record: JsonRecord): string => {
    const id = toId(record.parentId, 16);
    const sides = byId.get(id) ?? [];
    const own = sides.findLast((side) => serviceOf(side.record) === serviceOf(record));
    return (own ?? sides.at(-1))?.spanId ?? id;
  };
  const resources = new Map<string, Tags>();
  return [...byId].flatMap(([id, sides]) =>
    sides.map(({ spanId, isShared, record }): ForeignSpan => {
      const service = serviceOf(record);
      if (!resources.has(service)) {
        resources.set(service, tagsOf({ "service.name": service || null }));
      }
      const [local, remote] = [record.localEndpoint, record.remoteEndpoint].map(asRecord);
      return {
        ...{ traceId, spanId, name: record.name, kind: record.kind, duration: record.duration },
        parentSpanId: isShared && spanId !== id ? id : parentOf(record),
        start: record.timestamp,
        resource: resources.get(service)!,
        events: asArray(record.annotations).map(asRecord).map(eventOf),
        tags: tagsOf({
          "network.local.address": local.ipv4 ?? local.ipv6,
          "network.local.port": local.port,
          "peer.service": remote.serviceName,
          "network.peer.address": remote.ipv4 ?? remote.ipv6,
          "network.peer.port": remote.port,
          ...asRecord(record.tags),
        }),
      };
    })
  );
}

/** The spans that the records with one id make, the client's first. The others get ids of their own. */
function sidesOf(id: string, records: JsonRecord[], complete: boolean): Side[] {
  const hasClient = records.some(({ kind }) => kind === "CLIENT");
  const isShared = ({ shared, kind }: JsonRecord): boolean =>
    shared === true || (hasClient && kind === "SERVER");
  const startOf = ({ timestamp }: JsonRecord): number => Number(timestamp) || Number.MAX_VALUE;
  const sides: Side[] = [];
  for (
    const record of records.toSorted((a, b) =>
      +isShared(a) - +isShared(b) || startOf(a) - startOf(b)
    )
  ) {
    const last = sides.at(-1);
    const isPart = last?.isShared === isShared(record) &&
      (!record.timestamp || startOf(record) === startOf(last.record)) &&
      ["", serviceOf(last.record)].includes(serviceOf(record));
    if (isPart) {
      last.record = merged(last.record, record);
      continue;
    }
    const mayHaveClient = isShared(record) && !complete && record.parentId !== undefined;
    const spanId = id === "" || (!last && !mayHaveClient) ? id : createHash("sha256")
      .update(JSON.stringify([id, isShared(record), serviceOf(record), startOf(record)]))
      .digest("hex").slice(0, 16);
    sides.push({ spanId, isShared: isShared(record), record });
  }
  return sides;
}

function merged(first: JsonRecord, part: JsonRecord): JsonRecord {
  const annotations = [first, part].flatMap(({ annotations }) => asArray(annotations));
  return {
    ...part,
    ...first,
    tags: { ...asRecord(part.tags), ...asRecord(first.tags) },
    annotations: [...new Map(annotations.map((item) => [textOf(item), item])).values()],
  };
}

function serviceOf({ localEndpoint }: JsonRecord): string {
  return textOf(asRecord(localEndpoint).serviceName ?? "");
}

function eventOf({ timestamp: time, value }: JsonRecord): ForeignSpan["events"][number] {
  const text = textOf(value ?? "");
  const [, name, json] = EVENT.exec(text) ?? [];
  // Python's exporter has braces around it all.
  const fields = name && parseJson(text.startsWith("{") ? json.slice(0, -1) : json);
  return isRecord(fields)
    ? { name, time, tags: tagsOf(fields) }
    : { name: text, time, tags: new Map() };
}

function tagsOf(fields: JsonRecord): Tags {
  return new Map(
    Object.entries(fields).filter(([, value]) => value !== undefined && value !== null)
      .map(([key, value]) => [key, toValue(value)]),
  );
}
