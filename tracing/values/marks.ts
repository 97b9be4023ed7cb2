// The marks that show where a value was cut. The viewer reads them, and docs/values.md lists them.

/** Stands for a value of which nothing is kept, and is the key of an object's mark. */
export const ELLIPSIS = "…";

type Unit = "characters" | "items" | "keys";

/** The text that stands for `count` characters, items or keys. */
export function leftOutMark(count: number, unit: Unit): string {
  return `${ELLIPSIS}[${count} ${unit} left out]${ELLIPSIS}`;
}

/**
 * The mark for members that were cut. In a list it follows the first item or the system messages,
 * and in an object it comes last.
 */
export class LeftOut {
  readonly count: number;
  readonly #unit: Unit;

  constructor(count: number, unit: Unit = "items") {
    this.count = count;
    this.#unit = unit;
  }

  toJSON(): string {
    return leftOutMark(this.count, this.#unit);
  }
}

/** How many members this one represents: 1, or the count of an earlier cut if it is a mark. */
export function countOf(member: unknown): number {
  return member instanceof LeftOut ? member.count : 1;
}
