/**
 * Lets many callers share one read. Each gets the result of a read that began after its call, so no
 * caller misses a change that it knows of. A read is aborted once all its callers have aborted.
 */
export class SharedRead<T> {
  #current: Promise<unknown> = Promise.resolve();
  #next: { callers: AbortSignal[]; result: Promise<T> } | undefined;

  constructor(private readonly read: (signal: AbortSignal) => Promise<T>) {}

  join(caller: AbortSignal): Promise<T> {
    if (!this.#next) {
      const callers: AbortSignal[] = [];
      const result = this.#current.then(() => this.#begin(callers));
      this.#current = result.catch(() => {});
      this.#next = { callers, result };
    }
    this.#next.callers.push(caller);
    return this.#next.result;
  }

  async #begin(callers: readonly AbortSignal[]): Promise<T> {
    this.#next = undefined;
    const unwanted = new AbortController();
    const check = (): void => {
      if (callers.every(({ aborted }) => aborted)) unwanted.abort();
    };
    check();
    for (const caller of callers) caller.addEventListener("abort", check);
    try {
      return await this.read(unwanted.signal);
    } finally {
      for (const caller of callers) caller.removeEventListener("abort", check);
    }
  }
}
