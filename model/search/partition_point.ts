/** How many items pass, in a list where all that pass come first. A binary search. */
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
