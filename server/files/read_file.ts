import { GzipError, inflate, withHead } from "./inflate.ts";
import { JsonSplitter } from "./json_splitter.ts";
import { isProtobuf, ProtobufSplitter } from "./protobuf_splitter.ts";
import { type FileRecord, readJsonPiece, readProtobufPiece } from "./records.ts";
import type { Piece, Splitter } from "./splitter.ts";

export type LocatedRecord = FileRecord & { line: number | null };

/**
 * Reads a trace file of any kind, told by its content, holding one document at a time.
 * What cannot be read is a record too, so that reading goes on after it.
 */
export async function* readFile(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<LocatedRecord> {
  let splitter: Splitter | undefined;
  let damage: GzipError | undefined;

  function* read(pieces: Iterable<Piece> = []): Generator<LocatedRecord> {
    const readPiece = splitter instanceof ProtobufSplitter ? readProtobufPiece : readJsonPiece;
    for (const piece of pieces) {
      for (const record of readPiece(piece)) yield { line: piece.line, ...record };
    }
  }

  try {
    for await (const chunk of withHead(inflate(chunks))) {
      splitter ??= isProtobuf(chunk) ? new ProtobufSplitter() : new JsonSplitter();
      yield* read(splitter.push(chunk));
    }
  } catch (error) {
    if (!(error instanceof GzipError)) throw error;
    damage = error;
  }
  yield* read(splitter?.end());
  if (damage) yield { kind: "problem", line: null, message: damage.message, inTraces: true };
}
