import { ATTACHED, foldCase } from "./fold.ts";

/** What belongs to the character before it, and must be folded together with it. */
const REST_OF_LETTER = new RegExp(String.raw`(?:(?<=\s)\s+)?${ATTACHED}*`, "uy");

function fold(text: string): string {
  return foldCase(text.replace(/\s{2,}|[^\S ]/g, " "));
}

/**
 * Where a text first has some folded words, in UTF-16 units of the text as it is.
 *
 * @example
 * locate("Die  Straße", "strasse"); // [5, 11]
 */
export function locate(text: string, words: string): [from: number, to: number] | undefined {
  const at = fold(text).indexOf(words);
  if (at < 0) return undefined;
  return [unfold(text, at), endOfLetter(text, unfold(text, at + words.length - 1) + 1)];
}

/** The start of the letter that this place in the folded text was made of. */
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
