// Finds where some short texts stand in the stored pieces, without decoding any span.
import { Buffer } from "node:buffer";
import { type Block, blockOf, refOf, stubsOf, textOf } from "../store/spans/block.ts";
import type { ReadOptions } from "../store/spans/block_reader.ts";
import type { Extent } from "../store/spans/recipe.ts";
import type { Store } from "../store/store.ts";
import type { BlockCandidates } from "./block_candidates.ts";
import { bytePattern } from "./byte_pattern.ts";

/** With more matches than this in a piece, all of it counts as one. */
const MAX_PLACES = 16;
/** A search remembers this many blocks that have a match, so a common word takes bounded memory. */
const REMEMBERED_BLOCKS = 4096;
/** A text is rare in some blocks if the filters pass at most this many of them, and this share. */
const RARE_BLOCKS = 128, RARE_SHARE = 0.25;

interface Places {
  isInStubs: boolean;
  /** Where matches start in the piece's text. Null if there are many. */
  offsets: number[] | null;
}

/** Looks for one text. It is short enough that no boundary between two extents can cut it. */
export class PieceSearch {
  readonly #pattern: RegExp;
  /** By block, then by ref. */
  readonly #found = new Map<number, Map<number, Places>>();

  constructor(private readonly store: Store, readonly blocks: BlockCandidates, text: string) {
    this.#pattern = bytePattern(text);
  }

  /** Whether the piece may have the text, as far as is known. Only false is certain. */
  mayBeIn(ref: number): boolean {
    const block = blockOf(ref);
    return this.blocks.mayHold(block) && (this.#found.get(block)?.has(ref) ?? true);
  }

  mayBeInAny(refs: readonly number[]): boolean {
    for (const ref of refs) if (this.mayBeIn(ref)) return true;
    return false;
  }

  /** The first of the pieces that has the text. */
  findFirstPiece(refs: readonly number[]): Promise<number | undefined> {
    return this.#findFirst(refs, (ref) => ref, (ref) => this.mayBeIn(ref));
  }

  findFirstExtent(extents: readonly Extent[]): Promise<Extent | undefined> {
    return this.#findFirst(extents, ({ ref }) => ref, (extent) => this.#mayBeInExtent(extent));
  }

  /** Reads one block, and then ever more at a time. */
  async #findFirst<Place>(
    places: readonly Place[],
    pieceOf: (place: Place) => number,
    mayHaveText: (place: Place) => boolean,
  ): Promise<Place | undefined> {
    const likely = places.filter(mayHaveText);
    for (let size = 1; likely.length > 0; size *= 4) {
      const some = likely.splice(0, size);
      await this.read(some.map(pieceOf));
      const first = some.find(mayHaveText);
      if (first !== undefined) return first;
    }
  }

  /**
   * Reads the candidates from block `first` to `last` at once, if the text is rare among them. That
   * is quicker than opening each trace that has a piece in one of them.
   */
  async readIfRare(first: number, last: number): Promise<void> {
    const most = Math.min(RARE_BLOCKS, RARE_SHARE * (last - first + 1));
    const ids = this.blocks.within(first, last).take(RARE_BLOCKS + 1).toArray();
    // A damaged block stays a candidate, and is reported for the traces that need it.
    if (ids.length <= most) await this.#readBlocks(ids, { skipsDamaged: true });
  }

  /** Makes the answers about these pieces exact. */
  read(refs: readonly number[]): Promise<void> {
    return this.#readBlocks(refs.map(blockOf));
  }

  async #readBlocks(ids: readonly number[], options?: ReadOptions): Promise<void> {
    if (this.#found.size > REMEMBERED_BLOCKS) this.#found.clear();
    const unread = new Set(ids.filter((id) => !this.#found.has(id) && this.blocks.mayHold(id)));
    if (unread.size === 0) return;
    await this.store.blocks.visit(unread, "text", (block) => {
      const found = this.#search(block.id, block);
      if (found.size > 0) this.#found.set(block.id, found);
      else this.blocks.ruleOut(block.id);
    }, options);
  }

  isInStubs(ref: number): boolean {
    return this.#found.get(blockOf(ref))?.get(ref)?.isInStubs ?? this.mayBeIn(ref);
  }

  #mayBeInExtent({ ref, offset, length }: Extent): boolean {
    const offsets = this.#found.get(blockOf(ref))?.get(ref)?.offsets;
    return offsets?.some((at) => at >= offset && at < offset + length) ?? this.mayBeIn(ref);
  }

  #search(id: number, block: Block): Map<number, Places> {
    const found = new Map<number, Places>();
    const [isInStubs, isInText] = [block.stubs, block.text].map((bytes) =>
      this.#offsetsIn(bytes, 1).length > 0
    );
    if (!isInStubs && !isInText) return found;
    block.pieces.forEach((piece, index) => {
      const offsets = isInText ? this.#offsetsIn(textOf(block, piece), MAX_PLACES + 1) : [];
      const places = {
        isInStubs: isInStubs && this.#offsetsIn(stubsOf(block, piece), 1).length > 0,
        offsets: offsets.length > MAX_PLACES ? null : offsets,
      };
      if (places.isInStubs || offsets.length > 0) found.set(refOf(id, index), places);
    });
    return found;
  }

  /** Matches may overlap, since an extent may have only the second of two that do. */
  #offsetsIn({ buffer, byteOffset, length }: Uint8Array, limit: number): number[] {
    const latin1 = Buffer.from(buffer, byteOffset, length).toString("latin1");
    const [pattern, offsets] = [this.#pattern, [] as number[]];
    pattern.lastIndex = 0;
    for (let match; offsets.length < limit && (match = pattern.exec(latin1));) {
      offsets.push(match.index + match[0].length - 1);
      pattern.lastIndex = match.index + 1;
    }
    return offsets;
  }
}
