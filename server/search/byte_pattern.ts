// Finds where a text may stand in undecoded OTLP bytes, so that only those spans are decoded.
import { ATTACHED, foldCase } from "../../model/search/fold.ts";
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

const LETTER = new RegExp(`((?!${ATTACHED})[^]|^)(${ATTACHED}*)`, "gu");
const MAY_CHANGE = /[\p{Changes_When_Casemapped}\p{Quotation_Mark}\s]/u;
/** A search drops this after an i. */
const DOT_ABOVE = "\u0307";

/** A letter of a folded text, taken apart. Accents that follow no letter have an empty base. */
interface Letter {
  base: string;
  accents: string;
}

/** A character that folds to a letter, perhaps among others, as ß does to s. */
interface Unfolding {
  character: string;
  accents: string;
  /** The base of the letter before it, in what the character folds to. */
  follows: string | undefined;
}

function lettersOf(folded: string): Letter[] {
  return Array.from(
    folded.normalize("NFD").matchAll(LETTER),
    ([, base, accents]) => ({ base, accents }),
  );
}

/** By the letter's base. */
let unfoldings: Map<string, Unfolding[]> | undefined;

function findUnfoldings(): Map<string, Unfolding[]> {
  const found = new Map<string, Unfolding[]>();
  for (let code = 0; code <= LAST_CASED; code++) {
    const character = String.fromCodePoint(code);
    if (!MAY_CHANGE.test(character) && character.normalize("NFD") === character) continue;
    lettersOf(/\s/.test(character) ? " " : foldCase(character)).forEach(
      ({ base, accents }, at, all) => {
        if (base === character) return;
        if (!found.has(base)) found.set(base, []);
        found.get(base)!.push({ character, accents, follows: all[at - 1]?.base });
      },
    );
  }
  return found;
}

/** The characters that fold to this base, with no accents but these. Without `accents`, with any. */
function unfold(base: string, accents?: string): Unfolding[] {
  return ((unfoldings ??= findUnfoldings()).get(base) ?? []).filter((unfolding) =>
    accents === undefined || [...unfolding.accents].every((accent) => accents.includes(accent))
  );
}

function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, "0");
}

function asBytes(character: string): string {
  return Array.from(new TextEncoder().encode(character), (byte) => `\\x${hex(byte, 2)}`).join("");
}

/** A pattern for these characters, as UTF-8 or as JSON escapes. */
function spellings(own: Iterable<string>, others: readonly Unfolding[]): string {
  const characters = [...new Set([...own, ...others.map(({ character }) => character)])];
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
 * case, with any spacing, composed or not, and escaped as JSON at any depth. It may match elsewhere
 * too.
 */
export function bytePattern(text: string): RegExp {
  // Backslashes multiply with nesting, and U+FFFD stands for any bytes that are not UTF-8. An iota
  // may have been written under the letter before it, and so among that letter's accents.
  const piece = text.split(/[\\\ufffdι\u{2f800}-\u{2fa1d}]|\p{Surrogate}/u)
    .map((piece) => piece.trim()).reduce((a, b) => b.length > a.length ? b : a);
  const letters = lettersOf(piece).filter(({ base }) => base !== "").slice(0, MAX_CHARACTERS);
  const source = letters.map(({ base, accents }, at) => {
    const isLast = at === letters.length - 1;
    // The text may end within a recorded letter, which then has more accents than were asked for.
    const isOpen = isLast && /[^\0-\x7f]/.test(base + accents) && !/\p{Script=Hangul}/u.test(base);
    const others = unfold(base, isOpen ? undefined : accents);
    // One recorded character, such as ß, may stand for this letter and the one before.
    const shared = others.filter(({ follows }) => at > 0 && follows === letters[at - 1].base);
    const behind = shared.length > 0 ? `|(?<=${spellings([], shared)})` : "";
    const letter = `(?:${spellings([base], others)}${behind})${base === " " ? "+" : ""}`;
    const marks = base === "i" ? accents + DOT_ABOVE : accents;
    return marks && !isLast ? `${letter}(?:${spellings(marks, unfold("", marks))})*` : letter;
  });
  return new RegExp(source.join("") || "[^]", "g");
}
