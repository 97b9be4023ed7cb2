/** The sum, mean and variance of values that are added one at a time. */
export class Mean {
  total = 0;
  count = 0;
  /** The sum of squared distances from the mean, by Welford's method. */
  squares = 0;

  add(value: number): void {
    const before = this.count === 0 ? value : this.total / this.count;
    this.total += value;
    this.count++;
    this.squares += Math.max((value - before) * (value - this.total / this.count), 0);
  }

  get value(): number | null {
    return ratio(this.total, this.count);
  }
}

export function ratio(part: number, whole: number): number | null {
  return whole === 0 ? null : tidy(part / whole);
}

/** Rounds away the error that adding floating-point numbers leaves. */
export function tidy(value: number): number {
  return Number.isInteger(value) ? value : Number(value.toPrecision(12));
}
