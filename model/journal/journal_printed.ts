// NOOA passes a Responses API message's list of parts through Python's `str`.

const STRING = String.raw`'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"`;
/** A part's text, or any other string, to pass over it. */
const TEXT_OR_STRING = new RegExp(`'(?:text|refusal)': (${STRING})|${STRING}`, "g");
const ESCAPE = /\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U(00(?:0[0-9a-f]|10)[0-9a-f]{4})|(.))/g;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/**
 * The texts in a printed list of parts, or `undefined` for any other text.
 *
 * @example
 * printedParts("[{'text': 'On it', 'type': 'output_text'}]"); // ["On it"]
 */
export function printedParts(printed: string): string[] | undefined {
  if (!printed.startsWith("[{'") || !printed.endsWith("}]")) return undefined;
  const texts = [...printed.matchAll(TEXT_OR_STRING)].flatMap(([, literal]) => literal ?? []);
  return texts.length > 0 ? texts.map(readLiteral) : undefined;
}

function readLiteral(literal: string): string {
  return literal.slice(1, -1).replace(
    ESCAPE,
    (_, byte, unit, point, letter) =>
      letter
        ? CONTROLS[letter] ?? letter
        : String.fromCodePoint(parseInt(byte ?? unit ?? point, 16)),
  );
}
