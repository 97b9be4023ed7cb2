// A process that leaves the summaries to another stores its outlines beside each block, until the
// next checkpoint. The other then need not read the spans back, which takes longer than storing
// them did. It still can, so outlines that are missing or of another version are simply not used.
import { deserialize, serialize } from "node:v8";
import { pricesDigest } from "../../../model/reading/own_prices.ts";
import { BLANK_OUTLINE, type SpanOutline } from "../../../model/trace/outline.ts";
import { RULES_VERSION } from "../../../model/trace/read_trace.ts";
import { VERSION } from "../../../packaging/version.ts";
import { compress, decompress } from "../kv/compression.ts";
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { PART_BYTES } from "../kv/parts.ts";
import { type Piece, refOf } from "../spans/block.ts";

const FIELDS = Object.keys(BLANK_OUTLINE) as (keyof SpanOutline)[];
/** What else a value holds takes less than this. */
const SPARE_BYTES = 1024;

/** What the catalog needs of a piece, with the outlines of all its spans if they were shared. */
export interface OutlinedPiece extends Pick<Piece, "traceId" | "arrival" | "borrowed" | "kept"> {
  outlines?: SpanOutline[];
}

export interface SharedOutlines {
  /** All that the outlines and their encoding depend on. */
  maker: string;
  bytes: Uint8Array;
}

type EncodedPiece = [traceId: string, arrival: number, borrowed: number[], outlines?: unknown[][]];

function maker(): string {
  return [VERSION, RULES_VERSION, FIELDS.length, pricesDigest(), Deno.version.v8].join();
}

/** `outlines` are by ref. Returns `undefined` if they do not fit in one value. */
export function packOutlines(
  id: number,
  pieces: readonly Piece[],
  outlines: ReadonlyMap<number, readonly SpanOutline[] | undefined>,
): SharedOutlines | undefined {
  const bytes = compress(serialize(
    pieces.map(({ traceId, arrival, borrowed }, index): EncodedPiece => [
      traceId,
      arrival,
      borrowed,
      outlines.get(refOf(id, index))?.map((outline) => FIELDS.map((field) => outline[field])),
    ]),
  ));
  return bytes.length <= PART_BYTES - SPARE_BYTES ? { maker: maker(), bytes } : undefined;
}

/** By id, the pieces of those blocks whose outlines this process can use. */
export async function readOutlines(
  database: Database,
  ids: readonly number[],
): Promise<Map<number, OutlinedPiece[]>> {
  const entries = await database.getReadable<SharedOutlines>(ids.map(keys.outlines));
  const found = new Map<number, OutlinedPiece[]>();
  entries.forEach((entry, at) => {
    if (entry?.value?.maker !== maker()) return;
    found.set(ids[at], deserialize(decompress(entry.value.bytes)).map(decodePiece));
  });
  return found;
}

function decodePiece([traceId, arrival, borrowed, outlines]: EncodedPiece): OutlinedPiece {
  return { traceId, arrival, borrowed, kept: null, outlines: outlines?.map(decodeOutline) };
}

function decodeOutline(values: readonly unknown[]): SpanOutline {
  const outline: Record<string, unknown> = { ...BLANK_OUTLINE };
  values.forEach((value, at) => value === undefined || (outline[FIELDS[at]] = value));
  return outline as unknown as SpanOutline;
}
