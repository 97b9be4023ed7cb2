// A sender that shortens a list puts this mark in place of the items that it left out.
const LIST_MARK = /^…\[(\d+) items left out\]…$/;

export function listMark(count: number): string {
  return `…[${count} items left out]…`;
}

/** How many items a list's mark stands for, or `null` for any other item. */
export function itemsLeftOut(item: unknown): number | null {
  const count = typeof item === "string" && LIST_MARK.exec(item)?.[1];
  return count ? Number(count) : null;
}
