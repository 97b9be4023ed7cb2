/** Counts the items that pass by a binary search. All that pass must come first in the list. */
export function partitionPoint<Item>(
  items: ArrayLike<Item>,
  passes: (item: Item) => boolean,
): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = low + high >> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}
