// Removes deleted traces from their blocks. Text that another trace still refers to stays, and is
// removed with the last such trace. Any process may repeat any step.
import { Buffer } from "node:buffer";
import { Pacer } from "../../../model/span/pacer.ts";
import type { Database } from "../kv/database.ts";
import { unlessDeleted } from "../kv/errors.ts";
import {
  type Block,
  blockOf,
  packBlock,
  type PackedBlock,
  type Piece,
  PIECES_PER_BLOCK,
  type Ranges,
  refOf,
  stubsOf,
  textOf,
  toPlainBlock,
} from "../spans/block.ts";
import { renewFilters } from "../spans/block_filters.ts";
import type { BlockReader } from "../spans/block_reader.ts";
import type { Extent } from "../spans/recipe.ts";
import type { StoredSpan } from "../spans/stored_span.ts";
import { readStubs } from "../spans/stub.ts";
import { TraceReader } from "../spans/trace_reader.ts";
import { locate, type Located } from "../catalog/archive.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { visitRows } from "../catalog/scan.ts";
import { deleteOutlines } from "../summaries/shared_outlines.ts";
import { rewriteBlocks } from "./rewrite_blocks.ts";

export interface PurgeSources {
  database: Database;
  blocks: BlockReader;
  /** The catalog after the deletion. */
  catalog: Catalog;
}

/** For each piece's ref, the ranges of its text that no remaining trace is known to use. */
type Unused = Map<number, Ranges>;

interface Referrer extends Located {
  /** It has a deleted trace's id, so its row does not list that trace's text as borrowed. */
  isOwner?: boolean;
}

/** `pieces` has the refs of the deleted traces' pieces, and `spans` the spans still in them. */
export async function purgeSpans(
  sources: PurgeSources,
  pieces: ReadonlySet<number>,
  spans: readonly StoredSpan[],
): Promise<void> {
  const { database } = sources;
  await deleteOutlines(database, new Set(pieces.values().map(blockOf)))
    .catch(database.unlessDamaged);
  const unused: Unused = new Map(Array.from(pieces, (ref) => [ref, [[0, Infinity]]]));
  await visitExtents(spans, ({ ref, offset, length }) => {
    if (!pieces.has(ref)) unused.set(ref, addRange(unused.get(ref) ?? [], offset, offset + length));
  });
  const referrers = await findReferrers(sources, unused, pieces);
  for (const referrer of referrers) {
    const { pieces: own, borrowed } = await locate(database, referrer);
    if (!referrer.isOwner && !borrowed.some((ref) => unused.get(ref)?.length)) continue;
    await visitExtents(
      await new TraceReader(sources.blocks).read(own),
      ({ ref, offset, length }) => {
        if (unused.has(ref)) {
          unused.set(ref, subtractRange(unused.get(ref)!, offset, offset + length));
        }
      },
    );
  }

  // The oldest block is rewritten first. A span refers only to older text, so after a crash it can
  // still be read to find the text that is left to remove.
  const changed = [...unused].flatMap(([ref, ranges]) =>
    ranges.length > 0 || pieces.has(ref) ? blockOf(ref) : []
  );
  const ids = [...new Set(changed)].sort((a, b) => a - b);
  await rewriteBlocks(database, ids, (block) => purgeBlock(block, unused, pieces));
  await renewFilters(database, ids).catch(database.unlessDamaged);
}

async function visitExtents(
  spans: readonly StoredSpan[],
  visit: (extent: Extent) => void,
): Promise<void> {
  const pacer = new Pacer();
  for (const span of spans) {
    if (pacer.isDue(true)) await pacer.rest();
    (await span.readExtents().catch(unlessDeleted))?.flat().forEach(visit);
  }
}

/**
 * Finds the remaining traces that may refer to the unused text. It also removes from `unused` the
 * pieces that a remaining trace owns, since all their text stays.
 */
async function findReferrers(
  { database, blocks, catalog }: PurgeSources,
  unused: Unused,
  pieces: ReadonlySet<number>,
): Promise<Referrer[]> {
  const byBlock = Map.groupBy(unused.keys(), blockOf);
  const byOwner = new Map<string, number[]>();
  await blocks.visit(byBlock.keys(), "stubs", (block) => {
    for (const ref of byBlock.get(block.id)!) {
      const { traceId, textLength } = block.piece(ref % PIECES_PER_BLOCK);
      if (textLength > 0 && !byOwner.get(traceId)?.push(ref)) byOwner.set(traceId, [ref]);
    }
  });
  const referrers: Referrer[] = [];
  const lent: number[] = [];
  for (const [traceId, refs] of byOwner) {
    const row = await catalog.get(traceId);
    const own = new Set(row && (await locate(database, row)).pieces);
    for (const ref of refs) {
      if (own.has(ref) && !pieces.has(ref)) unused.delete(ref);
      else lent.push(ref);
    }
    // Spans that were committed just before their trace was deleted have created it again, and may
    // refer to its old text.
    if (row && refs.some((ref) => unused.has(ref))) referrers.push({ ...row, isOwner: true });
  }
  await visitRows(
    catalog,
    {
      readsTexts: true,
      mayMatch: ({ minRef, maxRef }) => lent.some((ref) => ref >= minRef && ref <= maxRef),
      test: ({ archived, borrowed }) => archived > 0 || borrowed.some((ref) => unused.has(ref)),
    },
    ({ traceId, created, archived, pieces, borrowed }) =>
      referrers.push({ traceId, created, archived, pieces, borrowed }),
  );
  return referrers;
}

/**
 * Returns the block without the deleted spans and the unused text, or no bytes if nothing is left.
 */
function purgeBlock(block: PackedBlock, unused: Unused, deleted: ReadonlySet<number>): Uint8Array {
  const { id } = block;
  const [stubs, texts]: Uint8Array[][] = [[], []];
  const pieces = block.pieces.map((piece, index): Piece => {
    const ref = refOf(id, index);
    const text = textOf(block, piece);
    // A piece of another deleted trace is left for that trace's own purge.
    if (!deleted.has(ref) && (piece.kept === null || !unused.has(ref))) {
      stubs.push(stubsOf(block, piece));
      texts.push(text);
      return piece;
    }
    const before = piece.kept ?? [[0, text.length]];
    const kept = (unused.get(ref) ?? []).reduce(
      (left, [from, to]) => subtractRange(left, from, to),
      before,
    );
    const rest = Buffer.alloc(kept.at(-1)?.[1] ?? 0);
    for (const [from, to] of kept) rest.set(text.subarray(from, to), from);
    texts.push(rest);
    const traceId = kept.length > 0 ? piece.traceId : "";
    return { ...piece, traceId, kept, borrowed: [], stubsLength: 0, textLength: rest.length };
  });
  const left: Block = {
    origins: block.origins,
    pieces,
    stubs: Buffer.concat(stubs),
    text: Buffer.concat(texts),
  };
  return pieces.some(({ traceId }) => traceId !== "")
    ? packBlock(toPlainBlock(id, withUsedOrigins(left)))
    : new Uint8Array();
}

/**
 * Blanks the resources and scopes that no span has any more, since one may name a user or a
 * session.
 */
function withUsedOrigins(block: Block): Block {
  const used = new Set<number>();
  let at = 0;
  for (const { stubsLength } of block.pieces) {
    for (const { resource, scope } of readStubs(block.stubs.subarray(at, at += stubsLength))) {
      used.add(resource).add(scope);
    }
  }
  return {
    ...block,
    origins: block.origins.map((origin, index) => used.has(index) ? origin : new Uint8Array()),
  };
}

function addRange(ranges: Ranges, from: number, to: number): Ranges {
  if (ranges.some(([start, end]) => start <= from && to <= end)) return ranges;
  const rest = subtractRange(ranges, from, to);
  const at = rest.findIndex(([start]) => start >= to);
  return rest.toSpliced(at < 0 ? rest.length : at, 0, [from, to]);
}

function subtractRange(ranges: Ranges, from: number, to: number): Ranges {
  return ranges
    .flatMap(([start, end]): Ranges => [[start, Math.min(end, from)], [Math.max(start, to), end]])
    .filter(([start, end]) => start < end);
}
