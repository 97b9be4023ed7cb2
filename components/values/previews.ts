import { clip } from "../../model/format.ts";
import { withoutImages } from "./media.tsx";

export const PREVIEW_LENGTH = 240;

/** Markdown's marks mean nothing on one line. */
const MARKS =
  /^#{1,6} |^```.*|^> |^\|[ :|-]+\|$|\*\*(\S[^*\n]{0,200})\*\*|!?\[([^\]\n]{1,200})\]\(http[^\s)]*\)/gm;

/** The start of a Markdown text on one line, without its marks and embedded images. */
export function prosePreview(text: string, limit: number = PREVIEW_LENGTH): string {
  return clip(withoutImages(text).slice(0, 20 * limit).replace(MARKS, "$1$2"), limit);
}

/** The start of any text on one line, without embedded images. */
export function previewOf(text: string): string {
  return clip(withoutImages(text), PREVIEW_LENGTH);
}
