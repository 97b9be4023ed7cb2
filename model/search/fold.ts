import { collapseWhitespace } from "../text/format.ts";

const NOT_ASCII = /[^\0-\x7f]/;

/**
 * Unicode case folding. Curly quotes, which models write and keyboards lack, fold to straight ones.
 * Each character folds on its own, whatever stands beside it.
 *
 * @example
 * foldCase("Straße") === foldCase("STRASSE");
 */
export function foldCase(text: string): string {
  const lower = text.toLowerCase();
  if (!NOT_ASCII.test(lower)) return lower;
  // The dotless ı is a letter of its own, which a trip through upper case would turn into i.
  return lower.replace(/[^ı]+/g, (run) => run.toUpperCase().toLowerCase()).replaceAll("ς", "σ")
    .replace(/[‘’]/g, "'").replace(/[“”„]/g, '"');
}

/** The form in which a search compares text: folded, and on one line. */
export function foldLine(text: string): string {
  return foldCase(collapseWhitespace(text));
}
