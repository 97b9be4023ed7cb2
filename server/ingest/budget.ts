import { RETRY_AFTER } from "../http/errors.ts";
import { HttpError } from "../http/route.ts";

export interface BudgetLimits {
  bytes: number;
  waiters: number;
  waitMs: number;
}

/** Exporters give up after 10 s, and some never retry, so waiting comes before refusing. */
const LIMITS: BudgetLimits = { bytes: 32 * 1024 * 1024, waiters: 512, waitMs: 8000 };

/** One request's share of the budget. */
export interface Claim extends Disposable {
  /** Counts bytes that have arrived, and holds the request back while there is no room for more. */
  add(bytes: number): Promise<void> | undefined;
}

/**
 * Bounds the memory of request bodies. Only bytes that have arrived count, so a slow sender holds
 * up nobody, and the largest holder is never held back, so some request always finishes.
 */
export class Budget {
  readonly #held = new Map<Claim, number>();
  readonly #waiters = new Set<() => void>();
  #total = 0;

  constructor(private readonly limits: BudgetLimits = LIMITS) {}

  claim(): Claim {
    let deadline: number | undefined;
    const claim: Claim = {
      add: (bytes) => {
        this.#total += bytes;
        this.#held.set(claim, (this.#held.get(claim) ?? 0) + bytes);
        if (this.#mayGoOn(claim)) return;
        return this.#wait(claim, deadline ??= Date.now() + this.limits.waitMs);
      },
      [Symbol.dispose]: () => {
        this.#total -= this.#held.get(claim) ?? 0;
        this.#held.delete(claim);
        for (const check of this.#waiters) check();
      },
    };
    return claim;
  }

  #mayGoOn(claim: Claim): boolean {
    if (this.#total <= this.limits.bytes) return true;
    const own = this.#held.get(claim)!;
    return this.#held.values().every((bytes) => bytes <= own);
  }

  async #wait(claim: Claim, deadline: number): Promise<void> {
    if (this.#waiters.size >= this.limits.waiters) throw overloaded();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const check = (): void => void (this.#mayGoOn(claim) && resolve());
    const timer = setTimeout(() => reject(overloaded()), deadline - Date.now());
    this.#waiters.add(check);
    try {
      await promise;
    } finally {
      clearTimeout(timer);
      this.#waiters.delete(check);
    }
  }
}

function overloaded(): HttpError {
  return new HttpError(503, "The server is overloaded. Send the request again.", RETRY_AFTER);
}
