import { RETRY_AFTER } from "../http/errors.ts";
import { HttpError } from "../http/route.ts";

export interface BudgetLimits {
  bytes: number;
  waiters: number;
  waitMs: number;
}

/** Exporters give up after 10 s, and some never retry, so waiting comes before refusing. */
const LIMITS: BudgetLimits = { bytes: 16 * 1024 * 1024, waiters: 512, waitMs: 8000 };
/** However few requests there are, an even share is reckoned as if there were this many. */
const LEAST_SHARES = 16;

/** One request's share of the budget. */
export interface Claim extends Disposable {
  /** Counts bytes that have arrived, and holds the request back while there is no room for more. */
  add(bytes: number): Promise<void> | undefined;
}

/**
 * Bounds the memory of request bodies. Only bytes that have arrived count. Once the budget is
 * spent, one request at a time is exempt from it, so that some request always finishes, and so is
 * any within an even share, so that small requests never wait for large ones.
 */
export class Budget {
  readonly #held = new Map<Claim, number>();
  readonly #waiters = new Set<() => void>();
  #total = 0;
  #exempt: Claim | undefined;

  constructor(private readonly limits: BudgetLimits = LIMITS) {}

  claim(): Claim {
    let deadline: number | undefined;
    const claim: Claim = {
      add: (bytes) => {
        this.#total += bytes;
        this.#held.set(claim, (this.#held.get(claim) ?? 0) + bytes);
        if (this.#admit(claim)) return;
        return this.#wait(claim, deadline ??= Date.now() + this.limits.waitMs);
      },
      [Symbol.dispose]: () => {
        this.#total -= this.#held.get(claim) ?? 0;
        this.#held.delete(claim);
        if (this.#exempt === claim) this.#exempt = undefined;
        for (const check of this.#waiters) check();
      },
    };
    return claim;
  }

  #admit(claim: Claim): boolean {
    const { bytes } = this.limits;
    const counted = this.#total - (this.#exempt ? this.#held.get(this.#exempt)! : 0);
    const share = bytes / Math.max(LEAST_SHARES, this.#held.size);
    return counted <= bytes || this.#held.get(claim)! <= share ||
      (this.#exempt ??= claim) === claim;
  }

  async #wait(claim: Claim, deadline: number): Promise<void> {
    if (this.#waiters.size >= this.limits.waiters) throw overloaded();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const check = (): void => void (this.#admit(claim) && resolve());
    const timer = setTimeout(() => reject(overloaded()), Math.max(0, deadline - Date.now()));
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
