import { partitionPoint } from "../search/partition_point.ts";
import { compare } from "../text/compact.ts";

/** A trace's place in time. */
export interface Started {
  startMs: number;
  traceId: string;
}

export function newestFirst(a: Started, b: Started): number {
  return b.startMs - a.startMs || compare(a.traceId, b.traceId);
}

export function startOf({ startMs, traceId }: Started): Started {
  return { startMs, traceId };
}

/** Keeps the first `limit` items in a given order, however many are offered. */
export class TopN<Item> {
  readonly items: Item[] = [];
  readonly #limit: number;
  readonly #order: (a: Item, b: Item) => number;

  constructor(limit: number, order: (a: Item, b: Item) => number) {
    this.#limit = limit;
    this.#order = order;
  }

  /** Offers an item. If it is kept, `copy` makes the value to store. */
  offer(item: Item, copy: (item: Item) => Item = (item) => item): void {
    const { items } = this;
    if (items.length === this.#limit && this.#order(items[this.#limit - 1], item) <= 0) return;
    items.splice(partitionPoint(items, (kept) => this.#order(kept, item) <= 0), 0, copy(item));
    if (items.length > this.#limit) items.pop();
  }
}
