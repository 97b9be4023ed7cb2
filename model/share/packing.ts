// How a shared file holds its data. The testing entry loads this, so it must run on Node 20.
//
// The data is gzipped JSON Lines, in base64url between two marks. The first line is a list of pieces
// of text, the second is what the viewer shows, and the others are the lines of an export. Long
// texts are lists of pieces, since each turn repeats the conversation further back than gzip looks.

/**
 * The marks are plain text, so they survive a mail program or a browser that rewrites the markup.
 */
export const DATA_MARK = "nodeartifact-data:";
export const DATA_START = `${DATA_MARK}1:`, DATA_END = ":end";
export const DATA_ID = "shared-data";

/** Starts a string that stands for another value. The next character says for what kind. */
const ESCAPE = "\0";
const SHORTEST_PACKED = 200;
const [SHORTEST_PIECE, LONGEST_PIECE] = [64, 8192];

function mapLeaves(value: unknown, map: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, map));
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return map(value);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapLeaves(item, map)]),
  );
}

/** Writes values as JSON, with their bigints and bytes, and keeps each piece of their text once. */
export class Packer {
  readonly #numbers = new Map<string, number>();
  /** For each piece, the one that last came after it. */
  readonly #followers = new Map<number, number>();
  readonly pieces: string[] = [];

  pack(value: unknown): string {
    return JSON.stringify(mapLeaves(value, (leaf) => {
      if (typeof leaf === "string") {
        const isPlain = leaf.length < SHORTEST_PACKED && !leaf.startsWith(ESCAPE);
        return isPlain ? leaf : `${ESCAPE}t${this.#split(leaf)}`;
      }
      if (typeof leaf === "bigint") return `${ESCAPE}i${leaf}`;
      if (typeof leaf === "number" && !Number.isFinite(leaf)) return `${ESCAPE}n${leaf}`;
      if (!(leaf instanceof Uint8Array)) return leaf;
      return `${ESCAPE}b${
        this.#split(Array.from(leaf, (byte) => String.fromCharCode(byte)).join(""))
      }`;
    }));
  }

  /** Splits a text into pieces, and returns their numbers. */
  #split(text: string): number[] {
    const numbers: number[] = [];
    for (let start = 0; start < text.length; start += this.pieces[numbers.at(-1)!].length) {
      // Most of a text repeats an earlier one, and checking a guess is quicker than hashing.
      const previous = numbers.at(-1) ?? -1;
      const guess = this.#followers.get(previous);
      const guessed = guess === undefined ? undefined : this.pieces[guess];
      if (guessed !== undefined && text.slice(start, start + guessed.length) === guessed) {
        numbers.push(guess!);
        continue;
      }
      const end = endOfPiece(text, start);
      numbers.push(this.#numberOf(text.slice(start, end)));
      if (end < text.length) this.#followers.set(previous, numbers.at(-1)!);
    }
    return numbers;
  }

  #numberOf(slice: string): number {
    let number = this.#numbers.get(slice);
    if (number === undefined) {
      // A slice would keep the whole of its text in memory.
      const piece = structuredClone(slice);
      this.#numbers.set(piece, number = this.pieces.push(piece) - 1);
    }
    return number;
  }
}

/** A rolling hash picks the boundaries, so a passage is split the same way wherever it appears. */
function endOfPiece(text: string, start: number): number {
  const limit = Math.min(text.length, start + LONGEST_PIECE);
  for (let at = start, hash = 0; at < limit;) {
    hash = (hash << 1) + Math.imul(text.charCodeAt(at++), 0x9e3779b1) | 0;
    if (hash >>> 23 === 0 && at - start >= SHORTEST_PIECE) return at;
  }
  return limit;
}

/** Gives back what a `Packer` was given, from its parsed JSON. `onPiece` is told of each one used. */
export function unpack(
  packed: unknown,
  pieces: readonly string[],
  onPiece?: (piece: string) => void,
): unknown {
  return mapLeaves(packed, (leaf) => {
    if (typeof leaf !== "string" || !leaf.startsWith(ESCAPE)) return leaf;
    const [kind, rest] = [leaf[1], leaf.slice(2)];
    if (kind === "i") return BigInt(rest);
    if (kind === "n") return Number(rest);
    const used = rest ? rest.split(",").map((number) => pieces[Number(number)]) : [];
    if (onPiece) used.forEach(onPiece);
    const text = used.join("");
    return kind === "b" ? Uint8Array.from(text, (character) => character.charCodeAt(0)) : text;
  });
}
