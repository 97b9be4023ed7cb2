import { withoutImages } from "../text/embedded_images.ts";
import { clip } from "../text/format.ts";
import { withoutMarks } from "../text/markdown_marks.ts";

export const PREVIEW_LENGTH = 240;

/** The start of a Markdown text on one line, without its marks and embedded images. */
export function prosePreview(text: string, limit: number = PREVIEW_LENGTH): string {
  return clip(withoutMarks(withoutImages(text).slice(0, 20 * limit)), limit);
}

/** The start of any text on one line, without embedded images. */
export function previewOf(text: string): string {
  return clip(withoutImages(text), PREVIEW_LENGTH);
}
