import { ATTACHED, foldCase } from "./fold.ts";

/** Matches the accents or further spaces that must be folded together with the character before. */
const REST_OF_LETTER = new RegExp(String.raw`(?:(?<=\s)\s+)?${ATTACHED}*`, "uy");

function fold(text: string): string {
  return foldCase(text.replace(/\s{2,}|[^\S ]/g, " "));
}

/**
 * Finds the first match of some folded words. The range is in UTF-16 units of the unfolded text.
 *
 * @example
 * locate("Die  Straße", "strasse"); // [5, 11]
 */
export function locate(text: string, words: string): [from: number, to: number] | undefined {
  const at = fold(text).indexOf(words);
  if (at < 0) return undefined;
  return [unfold(text, at), endOfLetter(text, unfold(text, at + words.length - 1) + 1)];
}

/**
 * Maps an offset in the folded text to the start of its letter in the original, in ever smaller
 * steps.
 */
function unfold(text: string, foldedAt: number): number {
  let [at, left] = [0, foldedAt];
  for (const step of [4096, 64, 1]) {
    while (at < text.length) {
      const end = endOfLetter(text, at + step);
      const { length } = fold(text.slice(at, end));
      if (length > left) break;
      [at, left] = [end, left - length];
    }
  }
  return at;
}

/** The first place from `at` on that splits no letter from its accents, and no run of spaces. */
export function endOfLetter(text: string, at: number): number {
  if (at >= text.length) return text.length;
  REST_OF_LETTER.lastIndex = text.codePointAt(at - 1)! > 0xffff ? at + 1 : at;
  REST_OF_LETTER.test(text);
  return REST_OF_LETTER.lastIndex;
}
