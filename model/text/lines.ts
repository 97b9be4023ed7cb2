/** A line, several, or nothing. */
export type Lines = string | false | null | undefined | Lines[];

export function lines(...items: Lines[]): string[] {
  return items.flatMap((item) =>
    Array.isArray(item) ? item.flatMap((one) => lines(one)) : item || []
  );
}

/** Joins blocks of lines with an empty line between them, and leaves out the empty blocks. */
export function blocks(...items: Lines[]): string {
  return items.map((item) => lines(item).join("\n")).filter(Boolean).join("\n\n");
}

/** Indents recorded text, so that none of it can be mistaken for a line that this program wrote. */
export function indent(text: string): string {
  return `  ${text.replaceAll("\n", "\n  ")}`;
}
