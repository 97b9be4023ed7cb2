import { RETRY_AFTER } from "../http/errors.ts";
import { HttpError } from "../http/route.ts";

export interface BudgetLimits {
  bytes: number;
  waiters: number;
  waitMs: number;
}

/** Exporters give up after 10 s, and some never retry, so waiting comes before refusing. */
const LIMITS: BudgetLimits = { bytes: 16 * 1024 * 1024, waiters: 512, waitMs: 8000 };
/** An even share is at most the budget divided by this, however few requests there are. */
const MIN_SHARES = 16;

/** One request's share of the budget. */
export interface Reservation extends Disposable {
  /** Counts bytes that have arrived, and holds the request back while there is no room for more. */
  add(bytes: number): Promise<void> | undefined;
}

/**
 * Bounds the memory of request bodies, counting only the bytes that have arrived. Once the budget
 * is spent, requests wait, with two exceptions. One request at a time is exempt, so that some
 * request always finishes. A request within an even share goes on too, so that small ones never
 * wait for large ones.
 */
export class Budget {
  readonly #held = new Map<Reservation, number>();
  readonly #waiters = new Set<() => void>();
  #total = 0;
  #exempt: Reservation | undefined;

  constructor(private readonly limits: BudgetLimits = LIMITS) {}

  reserve(): Reservation {
    let deadline: number | undefined;
    const reservation: Reservation = {
      add: (bytes) => {
        this.#total += bytes;
        this.#held.set(reservation, (this.#held.get(reservation) ?? 0) + bytes);
        if (this.#admit(reservation)) return;
        return this.#wait(reservation, deadline ??= Date.now() + this.limits.waitMs);
      },
      [Symbol.dispose]: () => {
        this.#total -= this.#held.get(reservation) ?? 0;
        this.#held.delete(reservation);
        if (this.#exempt === reservation) this.#exempt = undefined;
        for (const check of this.#waiters) check();
      },
    };
    return reservation;
  }

  #admit(reservation: Reservation): boolean {
    const { bytes } = this.limits;
    const counted = this.#total - (this.#exempt ? this.#held.get(this.#exempt)! : 0);
    const share = bytes / Math.max(MIN_SHARES, this.#held.size);
    return counted <= bytes || this.#held.get(reservation)! <= share ||
      (this.#exempt ??= reservation) === reservation;
  }

  async #wait(reservation: Reservation, deadline: number): Promise<void> {
    if (this.#waiters.size >= this.limits.waiters) throw overloaded();
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const check = (): void => void (this.#admit(reservation) && resolve());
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
