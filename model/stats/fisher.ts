// Fisher's exact test, for many traits of the same runs. Chances are natural logarithms, because
// those of strong findings are too small for a number, and still have to be ranked.

/** A tail's terms fall off quickly, and those below this share of the sum change nothing. */
const NEGLIGIBLE = 1e-17;

/** Some runs that match a search, and some others. */
export class FisherTest {
  readonly #logFactorials: Float64Array;

  constructor(readonly matching: number, readonly others: number) {
    const table = this.#logFactorials = new Float64Array(matching + others + 1);
    for (let n = 2; n < table.length; n++) table[n] = table[n - 1] + Math.log(n);
  }

  /** The chance that at least `hits` of the `all` runs with a trait match, if it does not matter. */
  logChance(hits: number, all: number): number {
    const { matching, others } = this;
    // At or below the expected count the chance is about a half or more, and the sum is unstable.
    if (hits * (matching + others) <= all * matching) return 0;
    let sum = 1;
    for (let at = hits, term = 1; at < Math.min(all, matching) && term > sum * NEGLIGIBLE; at++) {
      sum += term *= (matching - at) * (all - at) / ((at + 1) * (others - all + at + 1));
    }
    return Math.log(sum) + this.#logChoose(matching, hits) + this.#logChoose(others, all - hits) -
      this.#logChoose(matching + others, all);
  }

  /** The least chance that a trait of so many runs could have. */
  leastLogChance(all: number): number {
    return this.logChance(Math.min(all, this.matching), all);
  }

  #logChoose(n: number, k: number): number {
    const table = this.#logFactorials;
    return table[n] - table[k] - table[n - k];
  }
}

/**
 * Tarone's form of Bonferroni's correction: the number to multiply each chance by. A trait that is
 * too rare ever to pass, such as a request's id, cannot give a false finding, and does not count.
 */
export function correctionFor(leastLogChances: readonly number[], level: number): number {
  const rising = Float64Array.from(leastLogChances).sort();
  let factor = 1;
  while (factor < rising.length && rising[factor] <= Math.log(level / factor)) factor++;
  return factor;
}
