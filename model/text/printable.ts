// Control characters, and those that reorder the text around them.
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text from a trace or a file, made safe to print: it can move no cursor and set no title. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, "");
}
