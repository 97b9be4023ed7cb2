// What stands where something was cut. The viewer reads these, and docs/values.md describes them.

/** Stands for a value of which nothing is kept, and is the key of an object's mark. */
export const ELLIPSIS = "…";

type Unit = "characters" | "items" | "keys";

/** The text that stands for `count` characters, items or keys. */
export function leftOutMark(count: number, unit: Unit): string {
  return `${ELLIPSIS}[${count} ${unit} left out]${ELLIPSIS}`;
}

/** Members that were cut. It follows a list's first item or system messages, and ends an object. */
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

/** How many members one stands for: itself, or those of an earlier cut. */
export function countOf(member: unknown): number {
  return member instanceof LeftOut ? member.count : 1;
}
