// Finds secrets whose name is in a neighbouring value, as in `["--token", "x"]` or `{ name, value
// }`. Live values and JSON text share these rules.
import { findInCommands, isSecretArgument } from "./commands.ts";
import { isSecretField, isSecretPair, nameKind } from "./names.ts";

/** How far back in a list of arguments the program's name is looked for. */
const MAX_ARGUMENTS = 16;

/** The name that a member goes by: its key, or `name` for the `value` of `{ name, value }`. */
export function nameOfValue(key: string, read: (key: string) => unknown): string {
  if (!key.endsWith("alue") || nameKind(key)) return key;
  const isCapital = key.endsWith("Value");
  for (const word of isCapital ? ["Name", "Key"] : ["name", "key", "header"]) {
    const name = read(key.slice(0, -"value".length) + word);
    if (typeof name === "string") return name;
  }
  return key;
}

/** Whether a list item is a secret because it follows a header's name or a program's flag. */
export function isSecretItem(items: readonly unknown[], index: number, key: string): boolean {
  const [before, item] = [items[index - 1], items[index]];
  if (typeof before !== "string" || typeof item !== "string") return false;
  if (before.startsWith("-") || item.startsWith("-p")) {
    if (isSecretArgument(before, item)) return true;
    const line = items.slice(Math.max(0, index - MAX_ARGUMENTS), index + 1)
      .map((word) => typeof word === "string" ? word.slice(0, 100) : "").join(" ");
    const start = line.length - Math.min(item.length, 100);
    return findInCommands(line).some((found) => found.start >= start);
  }
  if (index % 2 === 0) return false;
  const isHeader = /^raw_?(?:headers|trailers)$/i.test(key) ||
    /^headers$/i.test(key) && items.length === 2 && /^(?:x-|authorization|cookie)/i.test(before);
  return isHeader ? isSecretField(before, item) : isSecretPair(before, item);
}
