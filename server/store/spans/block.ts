// A block is what one commit stores of spans. It has a piece for each run of spans of one trace.
// The pieces' stubs are compressed together, and so is their text, so an outline is read alone.
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import { compress, decompress, free, LEVELS } from "../kv/compression.ts";
import { DamagedError } from "../kv/errors.ts";
import { toBytes, toHex } from "../kv/keys.ts";

/** A piece is named by one number, its ref: the block's id times this, plus its place there. */
export const PIECES_PER_BLOCK = 1024;
const HEADER_BYTES = 16;
/**
 * Requests of a few spans make such outlines, and a long trace is opened from a hundred of them. So
 * they are compressed to be read quickly.
 */
export const SMALL_OUTLINE_BYTES = 48 * 1024;

export function blockOf(ref: number): number {
  return Math.floor(ref / PIECES_PER_BLOCK);
}

export function refOf(block: number, index: number): number {
  return block * PIECES_PER_BLOCK + index;
}

/** Byte ranges, in order and apart from each other. */
export type Ranges = [from: number, to: number][];

export interface Piece {
  /** Empty once nothing is left of the piece. */
  traceId: string;
  /** Milliseconds since the epoch. */
  arrival: number;
  /** The refs of other traces' pieces whose text its spans use. */
  borrowed: number[];
  /**
   * Set once its trace is deleted: the ranges of its text that other traces still use. The rest is
   * overwritten with zeros.
   */
  kept: Ranges | null;
  stubsAt: number;
  stubsLength: number;
  textAt: number;
  textLength: number;
}

export interface Block {
  /** The resources and scopes that the stubs name by number. */
  origins: Uint8Array[];
  pieces: Piece[];
  stubs: Uint8Array;
  text: Uint8Array;
}

/** A block as nothing but bytes, which another thread can be given without a copy. */
export interface PlainBlock {
  /** The list of pieces, and from `stubsAt` on the stubs. */
  outline: Uint8Array;
  stubsAt: number;
  text: Uint8Array;
}

export function toPlainBlock(id: number, { origins, pieces, stubs, text }: Block): PlainBlock {
  const writer = new protobuf.Writer().uint32(origins.length);
  for (const origin of origins) writer.bytes(origin);
  const time = pieces[0].arrival;
  writer.uint32(pieces.length).double(time);
  for (const { traceId, arrival, borrowed, kept, stubsLength, textLength } of pieces) {
    writer.bytes(toBytes(traceId)).uint32(stubsLength).uint32(textLength);
    // Seconds and milliseconds are apart, because a migration puts spans of different years in one
    // block.
    writer.sint32(Math.trunc((arrival - time) / 1000)).sint32((arrival - time) % 1000);
    writer.uint32(borrowed.length);
    for (const ref of borrowed) writer.sint32(id - blockOf(ref)).uint32(ref % PIECES_PER_BLOCK);
    writer.uint32(kept === null ? 0 : kept.length + 1);
    for (const [from, to] of kept ?? []) writer.uint32(from).uint32(to);
  }
  const stubsAt = writer.pos;
  return { outline: writer.raw(stubs).finish(true), stubsAt, text };
}

/** The bytes to store: four sizes, a frame of the outline, and one of text. It frees the outline. */
export function packBlock({ outline, text }: PlainBlock): Uint8Array {
  const level = outline.length <= SMALL_OUTLINE_BYTES ? LEVELS.repeatsOnly : LEVELS.usual;
  const frames = [compress(outline, level), text.length > 0 ? compress(text) : text];
  const packed = Buffer.concat([new Uint8Array(HEADER_BYTES), ...frames]);
  [packed.length, frames[0].length, outline.length, text.length]
    .forEach((size, index) => packed.writeUInt32LE(size, index * 4));
  for (const spent of [outline, ...frames]) if (spent !== text) free(spent);
  return packed;
}

/** A stored block. Its pieces and text are decoded on demand, so ask before it is disposed of. */
export class PackedBlock implements Block, Disposable {
  readonly origins: Uint8Array[] = [];
  readonly stubs: Uint8Array;
  /** What it takes in memory once all of it is decompressed. */
  readonly byteLength: number;
  readonly #packed: Buffer;
  readonly #outline: protobuf.Reader;
  readonly #time: number;
  /** For each piece, where its entry, its stubs and its text start. */
  readonly #starts: number[];
  #pieces: Piece[] | undefined;
  #text: Uint8Array | undefined;

  /** `packed` may lack the text, as long as it has the stubs. */
  constructor(readonly id: number, packed: Buffer) {
    this.#packed = packed;
    const frame = packed.subarray(HEADER_BYTES, stubsEnd(packed));
    // Views of a plain array are quicker to make than those of a `Buffer`.
    const { buffer } = decompress(frame, outlineLength(packed));
    const reader = this.#outline = new protobuf.Reader(new Uint8Array(buffer));
    for (let count = reader.uint32(); count > 0; count--) this.origins.push(reader.bytes());
    const count = reader.uint32();
    this.#time = reader.double();
    this.#starts = new Array<number>(3 * count);
    for (let at = 0, stubsAt = 0, textAt = 0; at < 3 * count;) {
      this.#starts[at++] = reader.pos;
      this.#starts[at++] = stubsAt;
      this.#starts[at++] = textAt;
      reader.skip(reader.uint32());
      stubsAt += reader.uint32();
      textAt += reader.uint32();
      // The arrival, the borrowed refs and the kept ranges are pairs of numbers.
      skipPairs(reader, 1);
      skipPairs(reader, reader.uint32());
      skipPairs(reader, reader.uint32() - 1);
    }
    this.stubs = reader.buf.subarray(reader.pos);
    this.byteLength = packed.length + reader.len + packed.readUInt32LE(12) + count * 200;
  }

  get pieces(): Piece[] {
    return this.#pieces ??= Array.from(
      { length: this.#starts.length / 3 },
      (_, at) => this.piece(at),
    );
  }

  /** Decodes one piece. A trace has only one or two of a block's. */
  piece(index: number): Piece {
    const reader = this.#outline;
    reader.pos = this.#starts[3 * index];
    const traceId = toHex(reader.bytes());
    const stubsLength = reader.uint32();
    const textLength = reader.uint32();
    const arrival = this.#time + reader.sint32() * 1000 + reader.sint32();
    const borrowed: number[] = [];
    for (let left = reader.uint32(); left > 0; left--) {
      borrowed.push(refOf(this.id - reader.sint32(), reader.uint32()));
    }
    const ranges = reader.uint32();
    const kept: Ranges | null = ranges === 0 ? null : [];
    while (kept && kept.length < ranges - 1) kept.push([reader.uint32(), reader.uint32()]);
    const stubsAt = this.#starts[3 * index + 1];
    const textAt = this.#starts[3 * index + 2];
    return { traceId, arrival, borrowed, kept, stubsAt, stubsLength, textAt, textLength };
  }

  get hasText(): boolean {
    return this.#packed.length === storedLength(this.#packed);
  }

  get text(): Uint8Array {
    const frame = this.#packed.subarray(stubsEnd(this.#packed));
    const size = sizeAt(this.#packed, 12);
    return this.#text ??= frame.length + size === 0 ? frame : decompress(frame, size);
  }

  [Symbol.dispose](): void {
    for (const bytes of [this.stubs, this.#text, this.#packed]) if (bytes) free(bytes);
  }
}

function skipPairs(reader: protobuf.Reader, count: number): void {
  for (let left = 2 * count; left > 0; left--) reader.uint32();
}

export function storedLength(packed: Uint8Array): number {
  return sizeAt(packed, 0);
}

export function stubsEnd(packed: Uint8Array): number {
  return HEADER_BYTES + sizeAt(packed, 4);
}

/** The outline's size once it is decompressed. */
export function outlineLength(packed: Uint8Array): number {
  return sizeAt(packed, 8);
}

function sizeAt(packed: Uint8Array, at: number): number {
  if (packed.length < HEADER_BYTES) throw new DamagedError();
  return new DataView(packed.buffer, packed.byteOffset).getUint32(at, true);
}

export function stubsOf({ stubs }: Block, { stubsAt, stubsLength }: Piece): Uint8Array {
  return stubs.subarray(stubsAt, stubsAt + stubsLength);
}

export function textOf(block: Block, { textAt, textLength }: Piece): Uint8Array {
  return block.text.subarray(textAt, textAt + textLength);
}
