// Processes that share a database store their outlines beside each block, for some minutes. Another
// can then summarise a growing trace without reading its spans back, which takes longer than storing
// them did. It still can, so outlines that are missing or of another version are simply not used.
import { deserialize, serialize } from "node:v8";
import { pricesDigest } from "../../../model/reading/own_prices.ts";
import { Pacer } from "../../../model/span/pacer.ts";
import { BLANK_OUTLINE, type SpanOutline } from "../../../model/trace/outline.ts";
import { RULES_VERSION } from "../../../model/trace/read_trace.ts";
import { VERSION } from "../../../packaging/version.ts";
import type { AttachmentPlace } from "../attachments/attachment.ts";
import { compress, decompress } from "../kv/compression.ts";
import type { Database } from "../kv/database.ts";
import { keys } from "../kv/keys.ts";
import { PART_BYTES } from "../kv/parts.ts";
import { type Piece, refOf } from "../spans/block.ts";

const FIELDS = Object.keys(BLANK_OUTLINE) as (keyof SpanOutline)[];
/** What else a value holds takes less than this. */
const SPARE_BYTES = 1024;
/** Outlines are read while their trace grows, and most runs have ended after this long. */
const KEPT_MS = 10 * 60_000;

export interface SharedSpan {
  outline: SpanOutline;
  /** The outline's cached answers are right only if no attachment is in these places. */
  unchecked?: AttachmentPlace[];
}

/** What the catalog needs of a piece, with the outlines of all its spans if they were shared. */
export interface OutlinedPiece extends Pick<Piece, "traceId" | "arrival" | "borrowed" | "kept"> {
  /** They are decoded on demand, because a block is often read for only one of its pieces. */
  spans?: () => SharedSpan[];
}

export interface SharedOutlines {
  /** All that the outlines and their encoding depend on. */
  maker: string;
  bytes: Uint8Array;
}

type EncodedSpan = [fields: unknown[], unchecked?: AttachmentPlace[]];
type EncodedPiece = [traceId: string, arrival: number, borrowed: number[], spans?: EncodedSpan[]];

function maker(): string {
  return [VERSION, RULES_VERSION, FIELDS.length, pricesDigest(), Deno.version.v8].join(" ");
}

/** `spans` are by ref. Returns `undefined` if they do not fit in one value. */
export function packOutlines(
  id: number,
  pieces: readonly Piece[],
  spans: ReadonlyMap<number, readonly SharedSpan[] | undefined>,
): SharedOutlines | undefined {
  const bytes = compress(serialize(
    pieces.map(({ traceId, arrival, borrowed }, index): EncodedPiece => [
      traceId,
      arrival,
      borrowed,
      spans.get(refOf(id, index))?.map(encodeSpan),
    ]),
  ));
  return bytes.length <= PART_BYTES - SPARE_BYTES ? { maker: maker(), bytes } : undefined;
}

export function setOutlines(write: Deno.AtomicOperation, id: number, shared: SharedOutlines): void {
  write.set(keys.blockOutlines(id), shared, { expireIn: KEPT_MS });
}

/** By id, the pieces of those blocks whose outlines this process can use. */
export async function readOutlines(
  database: Database,
  ids: readonly number[],
): Promise<Map<number, OutlinedPiece[]>> {
  const entries = await database.getReadable<SharedOutlines>(ids.map(keys.blockOutlines));
  const found = new Map<number, OutlinedPiece[]>();
  const [ownMaker, pacer] = [maker(), new Pacer()];
  for (const [at, entry] of entries.entries()) {
    if (entry?.value?.maker !== ownMaker) continue;
    if (pacer.isDue(true)) await pacer.rest();
    found.set(ids[at], deserialize(decompress(entry.value.bytes)).map(decodePiece));
  }
  return found;
}

/** Outlines hold names and questions, so those of a deleted trace's blocks cannot wait to expire. */
export async function deleteOutlines(database: Database, ids: Iterable<number>): Promise<void> {
  // A process that is alone stores none, and this spares it a commit.
  const some = await database.list({ prefix: keys.outlines }, { limit: 1 })
    .catch(database.unlessDamaged);
  if (some?.length === 0) return;
  await database.deleteRows(Array.from(ids, (id) => ({ key: keys.blockOutlines(id) })));
}

function encodeSpan({ outline, unchecked }: SharedSpan): EncodedSpan {
  return [FIELDS.map((field) => outline[field]), unchecked];
}

function decodePiece([traceId, arrival, borrowed, spans]: EncodedPiece): OutlinedPiece {
  return { traceId, arrival, borrowed, kept: null, spans: spans && (() => spans.map(decodeSpan)) };
}

function decodeSpan([values, unchecked]: EncodedSpan): SharedSpan {
  const outline: Record<string, unknown> = { ...BLANK_OUTLINE };
  values.forEach((value, at) => value === undefined || (outline[FIELDS[at]] = value));
  return { outline: outline as unknown as SpanOutline, unchecked };
}
