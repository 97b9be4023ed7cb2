/** A `data:` image anywhere in a text, with Markdown's brackets if it has them. */
const IMAGE_IN_TEXT = /(?:!\[[^\]\n]{0,200}\]\()?(data:image\/[\w.+-]+;base64,[\w+/=-]*…?)\)?/i;

export function isEmbeddedImage(text: string): boolean {
  return /^data:image\/[\w.+-]+;base64,/i.test(text);
}

/** Whether an embedded image is complete. A browser logs an error for one that was cut short. */
export function isWholeImage(url: string): boolean {
  const data = url.slice(url.indexOf(",") + 1);
  return isEmbeddedImage(url) && data.length > 0 && data.length % 4 !== 1 &&
    !/[^a-z\d+/=\s]/i.test(data);
}

/** Splits a text so that the pieces at odd indexes are the URLs of its embedded images. */
export function splitAtImages(text: string): string[] {
  return text.includes(";base64,") ? text.split(IMAGE_IN_TEXT) : [text];
}

/** The text with `(image)` for each embedded image. */
export function withoutImages(text: string): string {
  if (!text.includes(";base64,")) return text;
  return splitAtImages(text).map((piece, index) => index % 2 ? "(image)" : piece).join("");
}

/** Divides a text into ranges, such that the URL of each embedded image is a range of its own. */
export function rangesAtImages(text: string): [number, number][] {
  if (!text.includes(";base64,")) return [[0, text.length]];
  const edges = Array.from(text.matchAll(new RegExp(IMAGE_IN_TEXT, "dgi")))
    .flatMap(({ indices }) => indices![1]!);
  return [0, ...edges].map((from, at): [number, number] => [from, edges[at] ?? text.length])
    .filter(([from, to]) => from < to);
}
