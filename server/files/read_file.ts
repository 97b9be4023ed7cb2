// The testing entry reads recordings with this, so what it calls must also run on Node 20.
import { Buffer } from "node:buffer";
import { Pacer } from "../../model/span/pacer.ts";
import { objectToProtobuf } from "../otlp/from_json.ts";
import { ZipkinSpans } from "./foreign/zipkin.ts";
import { GzipError, inflate, withHead } from "./inflate.ts";
import { JsonSplitter } from "./json_splitter.ts";
import { isProtobuf, ProtobufSplitter } from "./protobuf_splitter.ts";
import { type FileRecord, readJsonPiece, readProtobufPiece } from "./records.ts";
import { SharedFileError, unwrapShared } from "./shared_file.ts";
import type { Piece, Splitter } from "./splitter.ts";

export type LocatedRecord = FileRecord & { line: number | null };

/** Files that traces are often saved in, by how they start. */
const OTHER_KINDS: [start: RegExp, advice: string][] = [
  [/^PAR1/, "a Parquet file, as Phoenix and LangSmith export, which nodeartifact does not read"],
  [/^PK[^\w\s]{2}/, "a zip archive. Unpack it first"],
  [/^\(\xb5\/\xfd/, "compressed with zstd. Unpack it first"],
  [/^[^{[].{256}ustar[^\w]/s, "a tar archive. Unpack it first"],
  [/^SQLite format 3/, 'a database. If it is nodeartifact\'s, "export --database" reads it'],
  [/^(?:\xff\xfe|\xfe\xff)/, "UTF-16 text. Save the file as UTF-8"],
];

/**
 * Reads a trace file of any kind, told by its content, holding one document at a time.
 * What cannot be read is a record too, so that reading goes on after it.
 */
export async function* readFile(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<LocatedRecord> {
  let splitter: Splitter | undefined;
  let damage: GzipError | SharedFileError | undefined;
  let otherKind: string | undefined;
  const zipkin = new ZipkinSpans();
  const pacer = new Pacer();

  async function* read(pieces: Iterable<Piece> = []): AsyncGenerator<LocatedRecord> {
    const readPiece = splitter instanceof ProtobufSplitter ? readProtobufPiece : readJsonPiece;
    for (const piece of pieces) {
      for await (const record of readPiece(piece)) {
        if (record.kind === "zipkin") yield* toRecords(zipkin.add(record.value, record.bytes));
        else yield { line: piece.line, ...record };
      }
    }
  }

  try {
    for await (const chunk of unwrapShared(withHead(inflate(chunks)))) {
      if (pacer.isDue(true)) await pacer.rest();
      if (splitter === undefined) {
        const head = Buffer.from(chunk.subarray(0, 512)).toString("latin1");
        otherKind = OTHER_KINDS.find(([start]) => start.test(head))?.[1];
        splitter = isProtobuf(chunk) ? new ProtobufSplitter() : new JsonSplitter();
      }
      // It is still read to its end, or its sender might not see the answer.
      if (otherKind === undefined) yield* read(splitter.push(chunk));
    }
  } catch (error) {
    if (!(error instanceof GzipError || error instanceof SharedFileError)) throw error;
    damage = error;
  }
  yield* read(splitter?.end());
  yield* toRecords(zipkin.flush());
  if (otherKind) {
    yield { kind: "problem", line: null, message: `it is ${otherKind}`, inTraces: false };
  }
  if (damage) {
    const inTraces = damage instanceof GzipError || damage.inTraces;
    yield { kind: "problem", line: null, message: damage.message, inTraces };
  }
}

function* toRecords(requests: Iterable<unknown>): Generator<LocatedRecord> {
  for (const request of requests) {
    yield { kind: "spans", request: objectToProtobuf(request), open: false, line: null };
  }
}
