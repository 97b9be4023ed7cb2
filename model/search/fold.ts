import { collapseWhitespace } from "../text/format.ts";

const NOT_ASCII = /[^\0-\x7f]/;
/** Normalising turns these rare ideographs into common ones, which no index of bytes would expect. */
const FOLDED = /[^\u{2f800}-\u{2fa1d}]+/gu;

/** A pattern for what attaches to a letter: an accent, or the rest of a Korean syllable. */
export const ATTACHED = "[\\p{M}\\u1160-\\u11ff]";

/**
 * Unicode case folding, with accents composed (NFC) and still told apart. Turkish İ and ı fold to i,
 * as I does. Curly quotes, which models write and keyboards lack, fold to straight ones. A letter
 * with its accents folds on its own, whatever stands beside it.
 *
 * @example
 * foldCase("Straße") === foldCase("STRASSE");
 */
export function foldCase(text: string): string {
  if (!NOT_ASCII.test(text)) return text.toLowerCase();
  return text.replace(
    FOLDED,
    (run) =>
      run.normalize("NFD").toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ")
        .replace(/i\u0307+/g, "i").replace(/[‘’]/g, "'").replace(/[“”„]/g, '"').normalize("NFC"),
  );
}

/**
 * A text folded, and without its accents. It is the same for texts that fold alike, and can be made
 * one character at a time, so an index of it never misses what a search would find.
 *
 * @example
 * baseLetters("Crème"); // "creme"
 */
export function baseLetters(text: string): string {
  return foldCase(text).normalize("NFD").replace(/\p{M}/gu, "");
}

/** The form in which a search compares text: folded, and on one line. */
export function foldLine(text: string): string {
  return foldCase(collapseWhitespace(text));
}
