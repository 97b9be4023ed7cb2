import { collapseWhitespace } from "../text/format.ts";

/** Common characters that folding only puts in lower case, which is ten times as quick. */
const SIMPLE_RANGES = [
  "\\0-\\xb4\\xb6-\\xde\\xe0-\\u012f\\u0132-\\u0148\\u014a-\\u017e", // Latin, without µ, ß, İ and ı
  "\\u0400-\\u045f\\u05d0-\\u05ea\\u0621-\\u064a", // Cyrillic, Hebrew and Arabic letters
  "\\u2010-\\u2015\\u2026\\u20ac\\u3000-\\u3029\\uff01-\\uff5e", // Punctuation and wide forms
  "\\u3041-\\u3096\\u30a1-\\u30fc\\u4e00-\\u9fff\\uac00-\\ud7a3", // Japanese, Chinese and Korean
  "\\ud83c-\\ud83e\\udc00-\\udfff", // Emoji
];
const NOT_SIMPLE = new RegExp(`[^${SIMPLE_RANGES.join("")}]`);
/**
 * Matches all but some rare ideographs, which are not folded. Normalising would turn them into
 * common ones, under which the text index does not have them.
 */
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
  if (!NOT_SIMPLE.test(text)) return text.toLowerCase();
  const straight = text.replace(/[‘’]/g, "'").replace(/[“”„]/g, '"');
  if (!NOT_SIMPLE.test(straight)) return straight.toLowerCase();
  return straight.replace(
    FOLDED,
    (run) =>
      run.normalize("NFD").toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ")
        .replace(/i\u0307+/g, "i").normalize("NFC"),
  );
}

/**
 * Folds a text and removes its accents. The result is equal for texts that fold alike, and can be
 * made one character at a time, so an index of it never misses what a search would find.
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
