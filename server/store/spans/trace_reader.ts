import { Origin } from "../../otlp/origin.ts";
import { WireReader } from "../../otlp/wire_reader.ts";
import { blockOf, type PackedBlock, PIECES_PER_BLOCK, stubsOf } from "./block.ts";
import type { BlockReader } from "./block_reader.ts";
import type { LazyValues } from "./lazy.ts";
import type { RecentBlocks } from "./recent_blocks.ts";
import { type SpanSource, StoredSpan } from "./stored_span.ts";
import { readStubs } from "./stub.ts";

/** Reads the spans of one trace, without their large values, some pieces at a time. */
export class TraceReader implements SpanSource {
  readonly values: LazyValues = new Map();
  /** Every block repeats its spans' resource and scope, and one copy serves them all. */
  readonly #origins = new Map<string, Origin>();

  constructor(readonly blocks: BlockReader, private readonly recent?: RecentBlocks) {}

  /** In the order of the pieces, with any repeats. Pieces that have been deleted give none. */
  async read(pieces: readonly number[]): Promise<StoredSpan[]> {
    const byBlock = Map.groupBy(pieces, blockOf);
    const spans = new Map<number, StoredSpan[]>();
    const readBlock = (block: PackedBlock): void => {
      const origins: Origin[] = [];
      const originOf = (index: number, kind: "resource" | "scope"): Origin =>
        origins[index] ??= this.#origin(block.origins[index], kind);
      for (const ref of byBlock.get(block.id)!) {
        // A copy, which outlives the block.
        const bytes = new Uint8Array(stubsOf(block, block.piece(ref % PIECES_PER_BLOCK)));
        spans.set(
          ref,
          readStubs(bytes).map((stub) =>
            new StoredSpan(ref, stub, [
              originOf(stub.resource, "resource"),
              originOf(stub.scope, "scope"),
            ], this)
          ),
        );
      }
    };
    const stored = await this.recent?.visit(byBlock.keys(), readBlock) ?? byBlock.keys();
    await this.blocks.visit(stored, "stubs", readBlock);
    return pieces.flatMap((ref) => spans.get(ref) ?? []);
  }

  #origin(bytes: Uint8Array, kind: "resource" | "scope"): Origin {
    const key = kind + bytes.toHex();
    if (!this.#origins.has(key)) {
      this.#origins.set(key, new Origin(new WireReader(new Uint8Array(bytes)), kind));
    }
    return this.#origins.get(key)!;
  }
}
