import { MASK } from "../../compare/content.ts";

const MASKS = new RegExp(`(${MASK.source})`);

/**
 * Masks a new text in the places where a recorded text was masked. `piecesOf` splits the recorded
 * text at its ids and times, which may differ in the new text.
 *
 * @example
 * hideLike("key [REDACTED] ok", "key sk-123 ok", (text) => [text]); // "key [REDACTED] ok"
 */
export function hideLike(
  recorded: string,
  text: string,
  piecesOf: (stretch: string) => string[],
): string {
  // The even items are text, and the odd items are the masks between them.
  const parts = recorded.split(MASKS);
  let [hidden, copied, at] = ["", 0, 0];
  for (let index = 0; index < parts.length; index += 2) {
    const pieces = piecesOf(parts[index]);
    for (const [position, piece] of pieces.entries()) {
      const followsMask = index > 0 && position === 0;
      const isLast = index === parts.length - 1 && position === pieces.length - 1;
      const found = isLast
        ? text.endsWith(piece) ? text.length - piece.length : -1
        : text.indexOf(piece, followsMask ? at + 1 : at);
      if (found < at) return text;
      if (followsMask && isSecret(text.slice(at, found), piece)) {
        hidden += text.slice(copied, at) + parts[index - 1];
        copied = found;
      }
      at = found + piece.length;
    }
  }
  return hidden + text.slice(copied);
}

/**
 * Whether a stretch of text could be one secret. A mask must not hide words that were added after
 * it.
 */
function isSecret(stretch: string, following: string): boolean {
  if (/^-----BEGIN[^]*-----$/.test(stretch)) return true;
  return /^["']/.test(following)
    ? !stretch.includes("\n")
    : /^(?:Bearer |Basic )?\S+$/.test(stretch);
}
