// Takes deleted traces out of their blocks. Text that another trace still refers to stays, and
// goes with the last trace that does. Every step may be repeated, by any process.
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
} from "../spans/block.ts";
import { renewFilters } from "../spans/block_filters.ts";
import type { BlockReader } from "../spans/block_reader.ts";
import type { Extent } from "../spans/recipe.ts";
import type { StoredSpan } from "../spans/stored_span.ts";
import { readStubs } from "../spans/stub.ts";
import { TraceReader } from "../spans/trace_reader.ts";
import { locate, type Located } from "../summaries/archive.ts";
import type { Catalog } from "../summaries/catalog.ts";
import { visitRows } from "../summaries/scan.ts";
import { rewriteBlocks } from "./rewrite_blocks.ts";

export interface PurgeSources {
  database: Database;
  blocks: BlockReader;
  /** As it is after the deletion. */
  catalog: Catalog;
}

/** By ref, text that no trace is known to use. */
type Unused = Map<number, Ranges>;

/** `pieces` are the deleted traces' own, and `spans` is what is left in them. */
export async function purgeSpans(
  sources: PurgeSources,
  pieces: ReadonlySet<number>,
  spans: readonly StoredSpan[],
): Promise<void> {
  const unused: Unused = new Map(Array.from(pieces, (ref) => [ref, [[0, Infinity]]]));
  await visitExtents(spans, ({ ref, offset, length }) => {
    if (!pieces.has(ref)) unused.set(ref, add(unused.get(ref) ?? [], offset, offset + length));
  });
  const users = await findUsers(sources, unused, pieces);
  for (const user of users) {
    const { pieces: own, borrowed } = await locate(sources.database, user);
    if (!user.isOwner && !borrowed.some((ref) => unused.get(ref)?.length)) continue;
    await visitExtents(
      await new TraceReader(sources.blocks).read(own),
      ({ ref, offset, length }) => {
        if (unused.has(ref)) unused.set(ref, subtract(unused.get(ref)!, offset, offset + length));
      },
    );
  }

  // Oldest first. A span refers only backwards, so it is there to be read until its lenders are done.
  const changed = [...unused].flatMap(([ref, ranges]) =>
    ranges.length > 0 || pieces.has(ref) ? blockOf(ref) : []
  );
  const ids = [...new Set(changed)].sort((a, b) => a - b);
  const { database } = sources;
  await rewriteBlocks(database, ids, (block) => purged(block, unused, pieces));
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

/** The traces that may refer to the text. Pieces that a stored trace owns are taken off the list. */
async function findUsers(
  { database, blocks, catalog }: PurgeSources,
  unused: Unused,
  pieces: ReadonlySet<number>,
): Promise<(Located & { isOwner?: boolean })[]> {
  const byBlock = Map.groupBy(unused.keys(), blockOf);
  const byOwner = new Map<string, number[]>();
  await blocks.visit(byBlock.keys(), "stubs", (block) => {
    for (const ref of byBlock.get(block.id)!) {
      const { traceId, textLength } = block.pieces[ref % PIECES_PER_BLOCK];
      if (textLength > 0 && !byOwner.get(traceId)?.push(ref)) byOwner.set(traceId, [ref]);
    }
  });
  const users: (Located & { isOwner?: boolean })[] = [];
  const lent: number[] = [];
  for (const [traceId, refs] of byOwner) {
    const row = await catalog.get(traceId);
    const own = new Set(row && (await locate(database, row)).pieces);
    for (const ref of refs) {
      if (own.has(ref) && !pieces.has(ref)) unused.delete(ref);
      else lent.push(ref);
    }
    // Spans that were committed just before their trace was deleted have begun it again.
    if (row && refs.some((ref) => unused.has(ref))) users.push({ ...row, isOwner: true });
  }
  await visitRows(
    catalog,
    {
      readsTexts: true,
      mayMatch: ({ minRef, maxRef }) => lent.some((ref) => ref >= minRef && ref <= maxRef),
      test: ({ archived, borrowed }) => archived > 0 || borrowed.some((ref) => unused.has(ref)),
    },
    ({ traceId, created, archived, pieces, borrowed }) =>
      users.push({ traceId, created, archived, pieces, borrowed }),
  );
  return users;
}

/** The bytes to store of what stays in a block. None, if nothing does. */
function purged(block: PackedBlock, unused: Unused, deleted: ReadonlySet<number>): Uint8Array {
  const { id } = block;
  const [stubs, texts]: Uint8Array[][] = [[], []];
  const pieces = block.pieces.map((piece, index): Piece => {
    const ref = refOf(id, index);
    const text = textOf(block, piece);
    // A deleted piece whose own purge has yet to come is left to that.
    if (!deleted.has(ref) && (piece.kept === null || !unused.has(ref))) {
      stubs.push(stubsOf(block, piece));
      texts.push(text);
      return piece;
    }
    const before = piece.kept ?? [[0, text.length]];
    const kept = (unused.get(ref) ?? []).reduce(
      (left, [from, to]) => subtract(left, from, to),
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
    ? packBlock(id, withUsedOrigins(left))
    : new Uint8Array();
}

/** A resource may name a user or a session, so it goes with the last span that has it. */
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

function add(ranges: Ranges, from: number, to: number): Ranges {
  if (ranges.some(([start, end]) => start <= from && to <= end)) return ranges;
  const rest = subtract(ranges, from, to);
  const at = rest.findIndex(([start]) => start >= to);
  return rest.toSpliced(at < 0 ? rest.length : at, 0, [from, to]);
}

function subtract(ranges: Ranges, from: number, to: number): Ranges {
  return ranges.flatMap((
    [start, end],
  ): Ranges => [[start, Math.min(end, from)], [Math.max(start, to), end]])
    .filter(([start, end]) => start < end);
}
