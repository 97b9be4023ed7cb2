import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import type { Origin } from "../../otlp/origin.ts";
import {
  type Piece,
  PIECES_PER_BLOCK,
  type PlainBlock,
  refOf,
  toPlainBlock,
} from "../spans/block.ts";
import { type Extent, writeRecipe } from "../spans/recipe.ts";
import { type SplitSpan, writeStub } from "../spans/stub.ts";

/**
 * A block is closed at this size. Even with one more span and no compression, it fits in a commit.
 */
const FULL_BYTES = 520 * 1024;
/** The most bytes that a piece's entry, a borrowed ref and an extent take in a block. */
const PIECE_BYTES = 40, REF_BYTES = 7, EXTENT_BYTES = 22;

/** The piece that holds some text, and its trace. */
export interface Owner {
  readonly ref: number;
  readonly traceId: string;
  /** How many pieces of other traces have borrowed from it. */
  loans: number;
}

export interface BuiltBlock {
  id: number;
  pieces: readonly Piece[];
  plain: PlainBlock;
}

/** Builds one block after another, and reuses its buffers. */
export class BlockBuilder {
  id = 0;
  #origins = new Map<string, number>();
  #numbers = new Map<Origin, number>();
  #pieces: Piece[] = [];
  readonly #stubs = new protobuf.Writer();
  readonly #text = new protobuf.Writer();
  #listBytes = 0;
  #borrowed = new Set<number>();
  #recipeEnd = 0;
  /** The piece that is being written. */
  owner!: Owner;

  get isEmpty(): boolean {
    return this.#pieces.length === 0;
  }

  /** Whether the block has room for more text, or for a span with this many extents. */
  hasRoom(extents = 0): boolean {
    return this.#stubs.pos + this.#text.pos + this.#listBytes + extents * EXTENT_BYTES < FULL_BYTES;
  }

  get hasRoomForPiece(): boolean {
    return this.hasRoom() && this.#pieces.length < PIECES_PER_BLOCK;
  }

  beginPiece(traceId: string, arrival: number): void {
    const stubsAt = this.#stubs.pos;
    const textAt = this.#text.pos;
    const index = this.#pieces.length;
    this.#pieces.push({
      traceId,
      arrival,
      borrowed: [],
      kept: null,
      stubsAt,
      stubsLength: 0,
      textAt,
      textLength: 0,
    });
    this.owner = { ref: refOf(this.id, index), traceId, loans: 0 };
    this.#listBytes += PIECE_BYTES;
    if (this.#borrowed.size > 0) this.#borrowed = new Set();
    this.#recipeEnd = 0;
  }

  /** Returns where in the piece's text the bytes now are. */
  addText(bytes: Uint8Array): number {
    const piece = this.#pieces.at(-1)!;
    this.#text.raw(bytes);
    return (piece.textLength += bytes.length) - bytes.length;
  }

  /**
   * Notes that the piece uses text of another trace's piece. Returns false if that was already
   * noted.
   */
  borrow(lender: Owner): boolean {
    if (this.#borrowed.has(lender.ref)) return false;
    this.#borrowed.add(lender.ref);
    this.#pieces.at(-1)!.borrowed.push(lender.ref);
    this.#listBytes += REF_BYTES;
    lender.loans++;
    return true;
  }

  addSpan(
    split: SplitSpan,
    extents: readonly Extent[],
    { open, resource, scope }: { open: boolean; resource: Origin; scope: Origin },
  ): void {
    const piece = this.#pieces.at(-1)!;
    const recipeAt = piece.textLength;
    writeRecipe(this.#text, this.owner.ref, extents);
    piece.textLength = this.#text.pos - piece.textAt;
    writeStub(this.#stubs, split, {
      open,
      // A span that is stored as one value has its resource and scope with it.
      resource: this.#number("resource", split.stub ? undefined : resource),
      scope: this.#number("scope", split.stub ? undefined : scope),
      recipeAt,
      recipeLength: piece.textLength - recipeAt,
    }, this.#recipeEnd);
    if (extents.length > 0) this.#recipeEnd = piece.textLength;
    piece.stubsLength = this.#stubs.pos - piece.stubsAt;
  }

  /** Returns a copy of the block, and empties the builder. */
  take(): BuiltBlock {
    const id = this.id;
    const pieces = this.#pieces;
    const plain = toPlainBlock(id, {
      origins: Array.from(this.#origins.keys(), (key) => Buffer.from(key.slice(1), "latin1")),
      pieces,
      stubs: this.#stubs.buf.subarray(0, this.#stubs.pos),
      text: this.#text.buf.slice(0, this.#text.pos),
    });
    this.#origins = new Map();
    this.#numbers = new Map();
    this.#pieces = [];
    this.#stubs.pos = this.#text.pos = this.#listBytes = 0;
    return { id, pieces, plain };
  }

  /**
   * The number of a resource or scope in this block. Each request repeats them, and a block stores
   * each once.
   */
  #number(kind: "resource" | "scope", origin: Origin | undefined): number {
    let number = origin && this.#numbers.get(origin);
    if (number !== undefined) return number;
    const key = kind[0] + Buffer.concat(origin?.fields ?? []).toString("latin1");
    number = this.#origins.get(key);
    if (number === undefined) {
      this.#origins.set(key, number = this.#origins.size);
      this.#listBytes += key.length + 4;
    }
    if (origin) this.#numbers.set(origin, number);
    return number;
  }
}
