// Finds where some short texts stand in the stored pieces, without decoding any span.
import { Buffer } from "node:buffer";
import { type Block, blockOf, refOf, stubsOf, textOf } from "../store/spans/block.ts";
import type { Extent } from "../store/spans/recipe.ts";
import type { Store } from "../store/store.ts";
import type { BlockSieve } from "./block_sieve.ts";
import { bytePattern } from "./byte_pattern.ts";

/** With more matches than this in a piece, all of it counts as one. */
const MAX_PLACES = 16;
/** A search remembers this many blocks that have a match, so a common word takes bounded memory. */
const REMEMBERED_BLOCKS = 4096;

interface Places {
  isInStubs: boolean;
  /** Where matches start in the piece's text. Null if there are many. */
  offsets: number[] | null;
}

/** Looks for one text, which is light enough to stand whole in some piece wherever a value has it. */
export class PieceSearch {
  readonly #pattern: RegExp;
  /** By block, then by ref. */
  readonly #found = new Map<number, Map<number, Places>>();

  constructor(private readonly store: Store, private readonly sieve: BlockSieve, text: string) {
    this.#pattern = bytePattern(text);
  }

  /** From what is known so far. False is certain. */
  mayBeIn(ref: number): boolean {
    const block = blockOf(ref);
    return this.#found.get(block)?.has(ref) ?? this.sieve.mayHold(block);
  }

  /** The first of the pieces that has the text. Reads their blocks until then, the first alone. */
  async findFirst(refs: readonly number[]): Promise<number | undefined> {
    const likely = refs.filter((ref) => this.mayBeIn(ref));
    for (let size = 1; likely.length > 0; size *= 4) {
      const some = likely.splice(0, size);
      await this.read(some);
      const first = some.find((ref) => this.mayBeIn(ref));
      if (first !== undefined) return first;
    }
  }

  /** Makes the answers about these pieces exact. */
  async read(refs: readonly number[]): Promise<void> {
    if (this.#found.size > REMEMBERED_BLOCKS) this.#found.clear();
    const unread = new Set(
      refs.map(blockOf).filter((id) => !this.#found.has(id) && this.sieve.mayHold(id)),
    );
    if (unread.size === 0) return;
    await this.store.blocks.visit(unread, "text", (block) => {
      const found = this.#search(block.id, block);
      if (found.size > 0) this.#found.set(block.id, found);
      else this.sieve.ruleOut(block.id);
    });
  }

  isInStubs(ref: number): boolean {
    return this.#found.get(blockOf(ref))?.get(ref)?.isInStubs ?? this.mayBeIn(ref);
  }

  isInExtent({ ref, offset, length }: Extent): boolean {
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
