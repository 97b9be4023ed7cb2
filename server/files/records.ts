import { Buffer } from "node:buffer";
import { OtlpError } from "../otlp/errors.ts";
import { jsonToProtobuf, objectToProtobuf } from "../otlp/from_json.ts";
import { parseJsonText } from "../otlp/json_text.ts";
import type { JsonObject } from "../otlp/to_json.ts";
import { RECORD_KEY } from "./json_splitter.ts";
import { cutIntoParts, type Part, PART_BYTES } from "./large_document.ts";
import { MAX_PIECE_BYTES, type Piece } from "./splitter.ts";

/** What a file holds. */
export type FileRecord =
  | { kind: "spans"; request: Uint8Array; open: boolean }
  | { kind: "journal" | "annotation"; value: unknown }
  /** Metrics or logs, which the Collector writes among the spans. */
  | { kind: "other signal" }
  /** With `inTraces`, what is broken was meant to be traces. */
  | { kind: "problem"; message: string; inTraces: boolean; line?: number | null };

const LIMIT = `the limit of ${MAX_PIECE_BYTES / 2 ** 20} MiB`;
const RECORD_STARTS = ['{"resourceSpans"', '{"nooaJournal"'];
const utf8 = new TextDecoder("utf-8", { fatal: true });

export function readProtobufPiece({ bytes, fault }: Piece): FileRecord[] {
  if (fault === undefined) return [{ kind: "spans", request: bytes.slice(), open: false }];
  const message = fault === "large"
    ? `the spans of one resource are over ${LIMIT}. Write them as several requests`
    : `the protobuf data is ${fault === "cut" ? "cut short" : "followed by something else"}`;
  return [{ kind: "problem", message, inTraces: true }];
}

export function readJsonPiece(piece: Piece): Iterable<FileRecord> {
  if (piece.fault === "large") {
    const message = `this JSON document is over ${LIMIT}. Write its spans on several lines`;
    return [{ kind: "problem", message, inTraces: true }];
  }
  const parts = !piece.fault && piece.bytes.length > 4 * PART_BYTES && cutIntoParts(piece.bytes);
  if (parts) return Iterator.from(parts).flatMap((part) => readPart(part, piece.line!));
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
function readPart(
  { bytes, linesBefore, path: [group, scope, first] }: Part,
  line: number,
): FileRecord[] {
  return readDocument({ bytes, line: line + linesBefore }).map((record) => {
    if (record.kind !== "problem") return record;
    const message = record.message
      .replace(/^resourceSpans\[0\]/, `resourceSpans[${group}]`)
      .replace(/(?<=^\S+\.scopeSpans\[)0/, `${scope}`)
      .replace(/(?<=^\S+\.spans\[)\d+/, (index) => `${first + Number(index)}`);
    return { ...record, message };
  });
}

function readDocument({ bytes, fault, line }: Piece): FileRecord[] {
  const problem = (message: string, linesOn = 0): FileRecord[] => {
    const inTraces = fault !== "text" && RECORD_KEY.test(asBuffer(bytes).toString("utf8", 0, 64));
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
    return recordsOf(parseJsonText(text) as JsonObject, text);
  } catch (error) {
    if (!(error instanceof OtlpError)) throw error;
    // The parser counts lines from the start of the document.
    const [, reason, innerLine = "1"] = /^(.*?)(?: at position \d+ \(line (\d+) .*)?$/s
      .exec(error.message)!;
    return problem(reason.replace(/\s+/g, " "), Number(innerLine) - 1);
  }
}

function recordsOf(document: JsonObject, text: string): FileRecord[] {
  const records: FileRecord[] = [];
  const groups = document.resourceSpans ?? document.resource_spans;
  if (groups !== undefined) {
    if (Array.isArray(groups) && groups.some((group) => group?.instrumentationLibrarySpans)) {
      throw new OtlpError("instrumentationLibrarySpans is from before OTLP 1.0: use scopeSpans");
    }
    records.push({ kind: "spans", request: toProtobuf(document, text), open: false });
  }
  if (document.openResourceSpans !== undefined) {
    const request = objectToProtobuf({ resourceSpans: document.openResourceSpans });
    records.push({ kind: "spans", request, open: true });
  }
  if (document.nooaJournal) records.push({ kind: "journal", value: document.nooaJournal });
  const keys = Object.keys(document);
  // Many other JSON files have a key of this name.
  if (Array.isArray(document.annotations) && (groups !== undefined || keys.length === 1)) {
    for (const value of document.annotations) records.push({ kind: "annotation", value });
    return records;
  }
  if (records.length > 0) return records;
  if (keys.some((key) => /^resource_?(metrics|logs)$/i.test(key))) {
    return [{ kind: "other signal" }];
  }
  const found = keys.slice(0, 3).map((key) => JSON.stringify(key.slice(0, 40))).join(", ");
  throw new OtlpError(`not OTLP: expected "resourceSpans", but found ${found || "no key"}`);
}

function toProtobuf(request: JsonObject, text: string): Uint8Array {
  try {
    return objectToProtobuf(request, { room: Buffer.allocUnsafe(text.length), exact: false });
  } catch (error) {
    if (error instanceof OtlpError) throw error;
    // Parsing rounded a long integer.
    return jsonToProtobuf(text);
  }
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
