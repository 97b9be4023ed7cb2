// Fisher's exact test, one-sided, for many traits of the same runs. P-values are natural
// logarithms, because those of strong findings would underflow to zero and still have to be ranked.

/** A tail's terms fall off quickly, and those below this share of the sum change nothing. */
const NEGLIGIBLE = 1e-17;

/** Compares the runs that match a search with the other runs. */
export class FisherTest {
  readonly #logFactorials: Float64Array;

  constructor(readonly matching: number, readonly others: number) {
    const table = this.#logFactorials = new Float64Array(matching + others + 1);
    for (let n = 2; n < table.length; n++) table[n] = table[n - 1] + Math.log(n);
  }

  /**
   * The log of the probability that, by chance, at least `hits` of the `all` runs with a trait
   * match.
   */
  logP(hits: number, all: number): number {
    const { matching, others } = this;
    // At or below the expected count, p is about a half or more and the sum is unstable, so p is
    // taken as 1.
    if (hits * (matching + others) <= all * matching) return 0;
    let sum = 1;
    for (let at = hits, term = 1; at < Math.min(all, matching) && term > sum * NEGLIGIBLE; at++) {
      sum += term *= (matching - at) * (all - at) / ((at + 1) * (others - all + at + 1));
    }
    return Math.log(sum) + this.#logChoose(matching, hits) + this.#logChoose(others, all - hits) -
      this.#logChoose(matching + others, all);
  }

  /** The smallest p-value that a trait of this many runs could have, as a logarithm. */
  minLogP(all: number): number {
    return this.logP(Math.min(all, this.matching), all);
  }

  #logChoose(n: number, k: number): number {
    const table = this.#logFactorials;
    return table[n] - table[k] - table[n - k];
  }
}

/**
 * Returns the factor for each p-value by Tarone's form of the Bonferroni correction. A trait that
 * is too rare ever to be significant, such as a request's id, cannot give a false finding and is
 * not counted.
 */
export function correctionFor(minLogPs: readonly number[], level: number): number {
  const rising = Float64Array.from(minLogPs).sort();
  let factor = 1;
  while (factor < rising.length && rising[factor] <= Math.log(level / factor)) factor++;
  return factor;
}
