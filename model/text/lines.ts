/** A line, several, or nothing. */
export type Lines = string | false | null | undefined | Lines[];

export function lines(...items: Lines[]): string[] {
  return items.flatMap((item) =>
    Array.isArray(item) ? item.flatMap((one) => lines(one)) : item || []
  );
}

/** Blocks of lines, with an empty line between those that have any. */
export function blocks(...items: Lines[]): string {
  return items.map((item) => lines(item).join("\n")).filter(Boolean).join("\n\n");
}

/** Recorded text is always indented, so that none of it can pass for a line of ours. */
export function indent(text: string): string {
  return `  ${text.replaceAll("\n", "\n  ")}`;
}
