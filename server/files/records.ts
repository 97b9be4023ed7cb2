import { Buffer } from "node:buffer";
import { restIfDue } from "../../model/span/pacer.ts";
import { asArray, asRecord, isRecord } from "../../model/text/json.ts";
import { OtlpError } from "../otlp/errors.ts";
import { objectToProtobuf, RoundedNumber } from "../otlp/from_json.ts";
import { parseExactly, parseJsonText } from "../otlp/json_text.ts";
import { isLogsRequest } from "../otlp/log_record.ts";
import { describeOther, isZipkinSpan } from "../otlp/other_formats.ts";
import { LOGS_REQUEST, REQUEST } from "../otlp/schema.ts";
import type { JsonObject } from "../otlp/to_json.ts";
import { fromJaeger, isJaeger } from "./foreign/jaeger.ts";
import { RECORD_KEY } from "./json_splitter.ts";
import { cutIntoGroups, cutIntoParts, documentOf, type Part } from "./large_document.ts";
import { MAX_PIECE_BYTES, type Piece } from "./splitter.ts";

/** What a file holds. */
export type FileRecord =
  | { kind: "spans"; request: Uint8Array; open: boolean }
  | { kind: "journal" | "annotation"; value: unknown }
  | { kind: "logs"; request: Uint8Array }
  /** The Collector writes them among the spans. */
  | { kind: "metrics" }
  /** With `inTraces`, what is broken was meant to be traces. */
  | { kind: "problem"; message: string; inTraces: boolean; line?: number | null };

/** A record of Zipkin's is a span only together with the others of its trace. */
export type PieceRecord = FileRecord | { kind: "zipkin"; value: JsonObject; bytes: number };

const LIMIT = `the limit of ${MAX_PIECE_BYTES / 2 ** 20} MiB`;
const RECORD_STARTS = ['{"resourceSpans"', '{"resourceLogs"', '{"nooaJournal"'];
/** How the downloads of Tempo and Jaeger begin. */
const OTHER_START = /"batches"\s*:\s*\[\s*\{\s*"resource"|"traceID"\s*:/;
const utf8 = new TextDecoder("utf-8", { fatal: true });

export function readProtobufPiece({ bytes, fault }: Piece): FileRecord[] {
  if (fault === undefined) {
    const request = bytes.slice();
    return [
      isLogsRequest(request) ? { kind: "logs", request } : { kind: "spans", request, open: false },
    ];
  }
  const message = fault === "large"
    ? `the spans of one resource are over ${LIMIT}. Write them as several requests`
    : `the protobuf data is ${fault === "cut" ? "cut short" : "followed by something else"}`;
  return [{ kind: "problem", message, inTraces: true }];
}

export async function* readJsonPiece(piece: Piece): AsyncGenerator<PieceRecord> {
  if (piece.fault === "large") {
    const message = `this JSON document is over ${LIMIT}. Write its spans on several lines`;
    return yield { kind: "problem", message, inTraces: true };
  }
  if (piece.fault) return yield* readWhole(piece);
  for await (const part of cutIntoParts(piece.bytes)) {
    if (part.items === piece.bytes) return yield* readWhole(piece);
    await restIfDue();
    const records = readPart(part, piece.line!);
    const groups = records[0]?.kind === "problem" && await cutIntoGroups(part);
    if (!groups) yield* records;
    for (const group of groups || []) {
      await restIfDue();
      yield* readPart(group, piece.line!);
    }
  }
}

function readWhole(piece: Piece): PieceRecord[] {
  const records = readDocument(piece);
  if (records[0]?.kind !== "problem") return records;
  // A writer that crashed, and was started again, appends to its half-written line.
  const bytes = asBuffer(piece.bytes);
  const start = Math.max(...RECORD_STARTS.map((text) => bytes.lastIndexOf(text)));
  if (start <= 0) return records;
  const appended = readDocument({ line: piece.line, bytes: bytes.subarray(start) });
  return appended[0]?.kind === "problem" ? records : [...records, ...appended];
}

/** A problem names its place in the whole document. */
function readPart(part: Part, line: number): PieceRecord[] {
  const bytes = documentOf(part, part.items);
  return readDocument({ bytes, line: line + part.linesBefore }).map((record) => {
    if (record.kind !== "problem") return record;
    const indexes = part.path.values();
    const message = record.message.replace(
      /(?<=^\S+\[)\d+/g,
      (index) => `${Number(index) + (indexes.next().value ?? 0)}`,
    );
    return { ...record, message };
  });
}

function readDocument({ bytes, fault, line }: Piece): PieceRecord[] {
  const problem = (message: string, linesOn = 0): FileRecord[] => {
    const head = asBuffer(bytes).toString("utf8", 0, 128);
    const inTraces = fault !== "text" &&
      (RECORD_KEY.test(head.slice(0, 64)) || OTHER_START.test(head));
    return [{ kind: "problem", message, inTraces, line: line! + linesOn }];
  };
  if (fault === "text") return problem("not a JSON object");
  if (fault === "cut") return problem("the JSON that starts here is cut short");
  let text: string;
  try {
    text = utf8.decode(bytes);
  } catch {
    return problem("not UTF-8 text. Save the file as UTF-8");
  }
  try {
    return parseRecords(text);
  } catch (error) {
    if (!(error instanceof OtlpError)) throw error;
    // The parser counts lines from the start of the document.
    const [, reason, innerLine = "1"] = /^(.*?)(?: at position \d+ \(line (\d+) .*)?$/s
      .exec(error.message)!;
    return problem(reason.replace(/\s+/g, " "), Number(innerLine) - 1);
  }
}

function parseRecords(text: string): PieceRecord[] {
  try {
    return recordsOf(parseJsonText(text) as JsonObject, text.length, false);
  } catch (error) {
    if (!(error instanceof RoundedNumber)) throw error;
    return recordsOf(parseExactly(text) as JsonObject, text.length, true);
  }
}

function recordsOf(document: JsonObject, size: number, exact: boolean): PieceRecord[] {
  if (isZipkinSpan(document)) return [{ kind: "zipkin", value: document, bytes: size }];
  const encode = (request: unknown, schema = REQUEST): Uint8Array =>
    objectToProtobuf(request, { buffer: Buffer.allocUnsafe(size), exact, schema });
  const records: FileRecord[] = [];
  const spans = spansIn(document);
  if (spans) records.push({ kind: "spans", request: encode(spans), open: false });
  if (document.openResourceSpans !== undefined) {
    const request = encode({ resourceSpans: document.openResourceSpans });
    records.push({ kind: "spans", request, open: true });
  }
  const keys = Object.keys(document);
  if (keys.some((key) => LOGS_REQUEST.byName.has(key))) {
    records.push({ kind: "logs", request: encode(document, LOGS_REQUEST) });
  }
  if (document.nooaJournal) records.push({ kind: "journal", value: document.nooaJournal });
  // Many other JSON files have a key of this name.
  if (Array.isArray(document.annotations) && (spans || keys.length === 1)) {
    for (const value of document.annotations) records.push({ kind: "annotation", value });
    return records;
  }
  if (records.length > 0) return records;
  if (keys.some((key) => /^resource_?metrics$/i.test(key))) return [{ kind: "metrics" }];
  throw new OtlpError(describeOther(document, "resourceSpans"));
}

/** A document's spans as an OTLP/JSON request. Tempo's and Jaeger's newer APIs wrap one. */
function spansIn(document: JsonObject): JsonObject | undefined {
  if (isJaeger(document)) return fromJaeger(document);
  return [document, document.trace, document.result].map(asRecord).find((request) =>
    "resourceSpans" in request || "resource_spans" in request || isTempoTrace(request)
  );
}

/** Many other JSON files have batches too. A part of Tempo's may have only an empty one. */
function isTempoTrace({ batches }: JsonObject): boolean {
  const fields = REQUEST.contents!.message!.byName;
  return asArray(batches).filter(isRecord).map(Object.keys)
    .some((keys) => keys.length === 0 || keys.some((key) => fields.has(key)));
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
