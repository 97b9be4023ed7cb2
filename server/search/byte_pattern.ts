// Finds where a text may stand in undecoded OTLP bytes, so that only those spans are decoded.
import { foldCase } from "../../model/search/fold.ts";
import { MAX_NESTING } from "../../model/search/span_text.ts";

/** Enough to tell texts apart. Whatever is found is checked against the whole text later. */
const MAX_CHARACTERS = 24;
/** No character past this one has a case or is a space. */
const LAST_CASED = 0x1e943;
/** Each level of JSON inside JSON doubles the backslashes. */
const BACKSLASHES = String.raw`\\{1,${2 ** (MAX_NESTING + 1)}}`;
const SHORT_ESCAPES: Record<string, string> = {
  '"': '"',
  "/": "/",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
};

/** For a folded character, the other characters whose folded form is it or contains it. */
let unfoldings: Map<string, string[]> | undefined;

function findUnfoldings(): Map<string, string[]> {
  const found = new Map<string, string[]>();
  for (let code = 0; code <= LAST_CASED; code++) {
    const character = String.fromCodePoint(code);
    if (!/[\p{Changes_When_Casemapped}\p{Quotation_Mark}\s]/u.test(character)) continue;
    const folded = /\s/.test(character) ? " " : foldCase(character);
    if (folded === character) continue;
    for (const part of new Set(folded)) found.set(part, [...found.get(part) ?? [], character]);
  }
  return found;
}

function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, "0");
}

function asBytes(character: string): string {
  return Array.from(new TextEncoder().encode(character), (byte) => `\\x${hex(byte, 2)}`).join("");
}

/** A pattern for these characters, as UTF-8 or as JSON escapes. */
function spellings(characters: readonly string[]): string {
  const escapes = characters.flatMap((character) => [
    character.split("").map((unit) =>
      `u${
        hex(unit.charCodeAt(0), 4).replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)
      }`
    ).join(BACKSLASHES),
    ...SHORT_ESCAPES[character] ?? [],
  ]);
  return `${characters.map(asBytes).join("|")}|${BACKSLASHES}(?:${escapes.join("|")})`;
}

/**
 * A pattern over bytes read as Latin-1. It matches wherever the folded text is recorded: in any
 * case, with any spacing, and escaped as JSON at any depth. It may match elsewhere too.
 */
export function bytePattern(text: string): RegExp {
  unfoldings ??= findUnfoldings();
  // Backslashes multiply with nesting, and U+FFFD stands for any bytes that are not UTF-8.
  const piece = text.split(/[\\\ufffd]|\p{Surrogate}/u).map((piece) => piece.trim())
    .reduce((a, b) => b.length > a.length ? b : a);
  const characters = Array.from(piece).slice(0, MAX_CHARACTERS);
  const source = characters.map((character, at) => {
    const others = unfoldings!.get(character) ?? [];
    if (character === " ") return `(?:${spellings([character, ...others])})+`;
    // One recorded character, such as ß, may stand for this one and the one before.
    const pair = characters[at - 1] + character;
    const shared = others.filter((other) => at > 0 && foldCase(other).includes(pair));
    const behind = shared.length > 0 ? `|(?<=${spellings(shared)})` : "";
    return `(?:${spellings([character, ...others])}${behind})`;
  });
  return new RegExp(source.join("") || "[^]", "g");
}
