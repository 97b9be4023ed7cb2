// A small bitmap of the four-letter runs in a block, so that a text search opens only the blocks
// that may hold its words. It never misses: case, accents and JSON's \u escapes make no difference
// to it.
import { baseLetters } from "../../../model/search/fold.ts";
import { BACKSLASH, FIRST_LEAD_BYTE, readCharacter } from "./characters.ts";

const MAX_BITS = 1 << 16;
const MIN_BYTES = 32;
const MAX_FILL = 0.4;
/** Four letters, each with three accents, all escaped four levels deep. */
const LONGEST_RUN_BYTES = 4 * 4 * 13;
const QUOTE = 0x22;
/** From here on a character is a syllable or a word, and two make a run. */
const WIDE_FROM = 0x2e80;

/**
 * For each byte: the lower case of a letter or digit, 0 for a break between words, or -1 for a byte
 * that `markRuns` has to decode.
 */
const SYMBOLS = Int16Array.from({ length: 256 }, (_, byte) => {
  if (byte === QUOTE || byte === BACKSLASH || byte >= FIRST_LEAD_BYTE) return -1;
  const character = String.fromCharCode(byte);
  return /[a-z0-9]/i.test(character) ? character.toLowerCase().charCodeAt(0) : 0;
});

const foldedSymbols = new Array<number[] | undefined>(0x10000);
/** Where a quote last stood, by a hash of what follows it. */
const lastQuotes = new Int32Array(4096);
/** The filter that is being built. */
const marks = new Int32Array(MAX_BITS / 32);

function symbolsOf(code: number): number[] {
  return foldedSymbols[code] ??= Array.from(
    baseLetters(String.fromCharCode(code)),
    (character) => {
      const folded = character.charCodeAt(0);
      if (!/[\p{L}\p{N}]/u.test(character) || folded >= 0xd800 && folded < 0xe000) return [0];
      if (folded < 0x80) return [folded];
      const low = folded % 251 + 1;
      return folded < WIDE_FROM ? [low] : [folded >> 8, low];
    },
  ).flat();
}

/** The last four symbols, or none after a break. Written without a branch, for speed. */
function advance(run: number, symbol: number): number {
  return (run << 8 | symbol) & (0 - symbol >> 31);
}

function slotOf(run: number): number {
  return Math.imul(run, 0x9e3779b1 | 0) >>> 16;
}

function mark(run: number): void {
  const slot = slotOf(run);
  marks[slot >> 5] |= 1 << slot;
}

/** The latest run, which `markPlain` and `markRuns` pass between them. */
const current = new Int32Array(1);

/** Which runs a filter has a bit for: the bytes of the last four symbols that count, and a salt. */
export type Probe = readonly [mask: number, salt: number];

const FOUR_LETTERS: readonly Probe[] = [[-1, 0]];
/**
 * For a filter that also tests words of three letters. Such a word has only one run, so each run of
 * three sets three bits. With one, a third of all filters would pass any such word.
 */
export const THREE_OR_FOUR_LETTERS: readonly Probe[] = [
  ...FOUR_LETTERS,
  ...[0, 0x80, 0xc0].map((salt): Probe => [0xffffff, salt << 24]),
];

/** Marks the runs of plain ASCII, and returns where that ends. */
function markPlain(bytes: Uint8Array, at: number, mask: number, salt: number): number {
  let run = current[0];
  for (const end = bytes.length; at < end; at++) {
    const symbol = SYMBOLS[bytes[at]];
    if (symbol < 0) break;
    run = advance(run, symbol);
    mark(run & mask | salt);
  }
  current[0] = run;
  return at;
}

/**
 * How much of the text at a quote has already been marked. Each span of an agent run repeats the
 * conversation so far, and comparing it is several times cheaper than marking it.
 */
function repeatedLength(words: DataView, at: number): number {
  const end = words.byteLength - 16;
  if (at > end) return 0;
  let hash = 0;
  for (let word = at; word < at + 16; word += 4) {
    hash = slotOf(hash + words.getInt32(word, true) | 0);
  }
  const distance = at - lastQuotes[hash >> 4];
  lastQuotes[hash >> 4] = at;
  if (distance > at) return 0;
  // Eight bytes at a time. Those that spell NaN only end the match early.
  let next = at;
  while (next <= end && words.getFloat64(next, true) === words.getFloat64(next - distance, true)) {
    next += 8;
  }
  return next - at;
}

/** Where to begin marking so that the run which crosses `at` is whole. Not before `earliest`. */
function startOfRun(bytes: Uint8Array, at: number, earliest: number): number {
  earliest = Math.max(earliest, at - LONGEST_RUN_BYTES);
  for (; at > earliest; at--) {
    const byte = bytes[at - 1];
    if (byte === QUOTE || byte < 0x80 && SYMBOLS[byte] === 0) return at;
  }
  return earliest;
}

function markRuns(bytes: Uint8Array, [mask, salt]: Probe): void {
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  current[0] = 0;
  lastQuotes.fill(-1);
  for (let at = 0; (at = markPlain(bytes, at, mask, salt)) < bytes.length;) {
    if (bytes[at] === QUOTE) {
      current[0] = 0;
      at = startOfRun(bytes, at + repeatedLength(words, at), at + 1);
      continue;
    }
    // JSON inside JSON doubles the backslash of an escape.
    while (bytes[at] === BACKSLASH && bytes[at + 1] === BACKSLASH) at++;
    const character = readCharacter(bytes, at);
    at += character & 7;
    if (character >> 3 === 0) current[0] = 0;
    else {
      for (const symbol of symbolsOf(character >> 3)) {
        mark((current[0] = advance(current[0], symbol)) & mask | salt);
      }
    }
  }
}

export function buildFilter(
  texts: readonly Uint8Array[],
  probes: readonly Probe[] = FOUR_LETTERS,
): Uint8Array {
  return shrinkFilter(fullSizeFilter(texts, probes));
}

/** A filter that others of its size can be merged into. */
export function fullSizeFilter(
  texts: readonly Uint8Array[],
  probes: readonly Probe[] = FOUR_LETTERS,
): Uint8Array {
  marks.fill(0);
  for (const { buffer, byteOffset, length } of texts) {
    for (const probe of probes) markRuns(new Uint8Array(buffer, byteOffset, length), probe);
  }
  return new Uint8Array(marks.slice().buffer);
}

/** Makes the first filter also pass whatever the second does. Both have one size. */
export function mergeFilter(into: Uint8Array, other: Uint8Array): void {
  const [target, source] = [into, other].map(wordsOf);
  for (let at = 0; at < target.length; at++) target[at] |= source[at];
}

function wordsOf({ buffer, byteOffset, length }: Uint8Array): Int32Array {
  return new Int32Array(buffer, byteOffset, length / 4);
}

/** Adds up each word's bits in pairs, then in fours, and then in bytes. */
function countBits(words: Int32Array): number {
  let count = 0;
  for (let at = 0; at < words.length; at++) {
    const pairs = words[at] - (words[at] >>> 1 & 0x55555555);
    const fours = (pairs & 0x33333333) + (pairs >>> 2 & 0x33333333);
    count += Math.imul(fours + (fours >>> 4) & 0x0f0f0f0f, 0x01010101) >>> 24;
  }
  return count;
}

/** Folds a filter in half for as long as it stays sparse enough. This overwrites the given one. */
export function shrinkFilter(filter: Uint8Array): Uint8Array {
  const marked = countBits(wordsOf(filter));
  let size = filter.length;
  while (size > MIN_BYTES && marked <= size * 4 * MAX_FILL) {
    size /= 2;
    mergeFilter(filter.subarray(0, size), filter.subarray(size, 2 * size));
  }
  return filter.slice(0, size);
}

/** A test that is false only for filters of blocks that do not hold the text. */
export function filterTest(
  text: string,
  probes: readonly Probe[] = FOUR_LETTERS,
): (filter: Uint8Array) => boolean {
  const slots: number[] = [];
  let run = 0;
  // An escape in the text may stand in a block as typed, or for its character. A pile of accents
  // may be longer than a run is looked for.
  for (const character of text.replace(/\\+u[0-9a-f]{0,4}|\p{M}{2,}/giu, " ").split("")) {
    for (const symbol of symbolsOf(character.charCodeAt(0))) {
      run = advance(run, symbol);
      for (const [mask, salt] of probes) {
        const isWhole = (run & mask & ~(mask >>> 8)) !== 0;
        if (isWhole) slots.push(slotOf(run & mask | salt));
      }
    }
  }
  return (filter) => slots.every((slot) => filter[slot >> 3 & filter.length - 1] >> (slot & 7) & 1);
}

/** What normalising makes of another character, as it makes a Greek Ω of the ohm sign. */
let normalised: Set<string> | undefined;

/**
 * {@link filterTest} for filters that format 1 may have written. Those took accents for letters, so
 * only the stretches of a folded text that can be recorded in just one way are tested.
 */
export function journalFilterTest(text: string): (filter: Uint8Array) => boolean {
  normalised ??= new Set(
    Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code))
      .flatMap((character) =>
        character.normalize() === character ? [] : [...character.normalize()]
      ),
  );
  const isPlain = (character: string): boolean =>
    baseLetters(character) === character && !normalised!.has(character);
  // İ was an i with a dot after it.
  const stretches = text.replace(
    /[^\0-\x7f]/gu,
    (character) => isPlain(character) ? character : " ",
  );
  return filterTest(stretches.replaceAll("i", "i "));
}
