import { OVERLAP_WEIGHT } from "../store/spans/recipe.ts";

/** Further windows would rule out hardly any more pieces. */
const MAX_WINDOWS = 3;

/**
 * The most that a character can add to an overlap, in any way that it may be recorded: escaped, or
 * decomposed.
 */
function weightOf(character: string): number {
  // An i may be a Turkish İ, written as an I and an escaped dot.
  if (character === "i") return 5;
  if (/[a-z\d]/.test(character)) return 2;
  return character < "\x80" ? 4 : 12;
}

/**
 * Short stretches of a folded text. A value is stored in extents, and a longer stretch could be cut
 * between two of them. Wherever a value has the text, each of these stands whole in one extent.
 */
export function windowsOf(text: string): string[] {
  const windows = [""];
  let weight = 0;
  for (const character of text) {
    if ((weight += weightOf(character)) >= OVERLAP_WEIGHT) {
      windows.push("");
      weight = weightOf(character);
    }
    windows[windows.length - 1] += character;
  }
  const trimmed = windows.map((window) => window.trim()).filter(Boolean);
  return trimmed.sort((a, b) => b.length - a.length).slice(0, MAX_WINDOWS);
}
