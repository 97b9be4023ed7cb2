import type { ValueReader } from "../span/value_reader.ts";

/** The numbers by which items are paired. Equal numbers stand for equal values. */
export interface Traits {
  /** Only items with the same key can be paired. */
  key: number;
  /** These stand for the calls that it made, its input and its result. */
  shape: number;
  given: number;
  result: number;
}

/** Long lists are aligned a window at a time, so that the work grows in step with their length. */
const WINDOW = 1024;
const EXACT = 7;

/** How well two items fit: 0 when they cannot be paired, and {@link EXACT} at best. */
function likeness(a: Traits, b: Traits): number {
  if (a.key !== b.key) return 0;
  // Many calls give the same result, such as "ok", so what they were given counts for more.
  const shared = Number(a.shape === b.shape) + 2 * Number(a.given === b.given) +
    Number(a.result === b.result);
  return shared === 4 ? EXACT : 2 + shared;
}

/**
 * The pairs of indexes, in order, that fit best in all. Where there is a tie, the earlier items
 * are paired.
 *
 * @example
 * await align([think, act, think], [think, act, act, think], reader); // [[0, 0], [1, 1], [2, 3]]
 */
export async function align(
  a: readonly Traits[],
  b: readonly Traits[],
  reader: ValueReader,
): Promise<[number, number][]> {
  const pairs: [number, number][] = [];
  let [i, j] = [0, 0];
  while (i < a.length && j < b.length) {
    if (likeness(a[i], b[j]) === EXACT) {
      pairs.push([i++, j++]);
      continue;
    }
    // The window is wider on the side that has more left, where the extra items must be.
    const lengthDifference = (a.length - i) - (b.length - j);
    const [rows, columns] = [lengthDifference, -lengthDifference].map((extra) =>
      WINDOW + Math.min(Math.max(extra, 0), 3 * WINDOW)
    );
    const isLast = i + rows >= a.length && j + columns >= b.length;
    const found = await alignWhole(a.slice(i, i + rows), b.slice(j, j + columns), reader);
    // The far half of a window may pair differently with the items that follow it, so it is aligned
    // again.
    const kept = isLast ? found : found.slice(0, WINDOW / 2);
    for (const [row, column] of kept) pairs.push([i + row, j + column]);
    if (isLast) break;
    const [row, column] = kept.at(-1) ?? [rows / 2, columns / 2].map(Math.floor);
    [i, j] = [i + row + 1, j + column + 1];
  }
  return pairs;
}

/** Needleman and Wunsch's method, in which a gap costs nothing. */
async function alignWhole(
  a: readonly Traits[],
  b: readonly Traits[],
  reader: ValueReader,
): Promise<[number, number][]> {
  const width = b.length + 1;
  /** The best score for what is left from each pair of indexes on. */
  const best = new Uint16Array((a.length + 1) * width);
  await reader.map([...a.keys()].reverse(), (i) => {
    for (let j = b.length - 1, at = i * width + j; j >= 0; j--, at--) {
      const paired = likeness(a[i], b[j]) + best[at + width + 1];
      best[at] = Math.max(paired, best[at + 1], best[at + width]);
    }
  });
  const pairs: [number, number][] = [];
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const [at, fit] = [i * width + j, likeness(a[i], b[j])];
    // Everything before the first two items was equal, so an equal input is a further reason to
    // pair them.
    const score = fit + Number(at === 0 && a[0].given === b[0].given) + best[at + width + 1];
    if (fit > 0 && score >= best[at]) pairs.push([i++, j++]);
    else if (best[at] === best[at + width]) i++;
    else j++;
  }
  return pairs;
}
