import { toHex } from "../kv/keys.ts";
import { type Column, Columns } from "./columns.ts";
import {
  BLANK_ROW,
  boundsOf,
  FIELDS,
  keysOf,
  type PageBounds,
  type PageHeader,
  type Section,
  sectionOf,
  sizeOfRow,
} from "./page_format.ts";
import type { StoredTrace } from "./row.ts";

/** The rows of a page, for reading. */
export interface PageView {
  readonly count: number;
  /** The row in a slot, valid until the next call. Its fields are decoded as they are read. */
  peek(slot: number): StoredTrace;
  /** The row in a slot, to keep. */
  row(slot: number): StoredTrace;
  /** The slot of a trace, or -1. */
  find(traceId: string): number;
}

/** A page as the database has it. It never changes: a checkpoint makes a new one. */
export class StoredPage {
  /** The `keys` section, once it has been read. It stays in memory. */
  ids: Uint8Array | undefined;
  keys: Uint32Array | undefined;

  constructor(
    readonly number: number,
    readonly bounds: PageHeader,
    readonly versionstamp: string,
  ) {}

  setKeys(section: Uint8Array): void {
    const idBytes = this.bounds.count * 16;
    this.ids = section.subarray(0, idBytes);
    this.keys = new Uint32Array(
      section.buffer,
      section.byteOffset + idBytes,
      (section.length - idBytes) / 4,
    );
  }
}

/** A page that has changed since the last checkpoint. It is in memory whole. */
export class ChangedPage implements PageView {
  readonly rows: StoredTrace[] = [];
  size = 0;
  readonly #slots = new Map<string, number>();
  readonly #sizes: number[] = [];
  #bounds: PageBounds | undefined;
  #keys: Uint32Array | undefined;

  /** `stored` is what it replaces. */
  constructor(readonly number: number, readonly stored?: StoredPage) {}

  get count(): number {
    return this.rows.length;
  }
  get bounds(): PageBounds {
    return this.#bounds ??= boundsOf(this.rows);
  }
  get keys(): Uint32Array {
    return this.#keys ??= keysOf(this.rows);
  }

  peek(slot: number): StoredTrace {
    return this.rows[slot];
  }
  row(slot: number): StoredTrace {
    return this.rows[slot];
  }
  find(traceId: string): number {
    return this.#slots.get(traceId) ?? -1;
  }

  /** The size that the page would have with a row of this size for the trace. */
  sizeWith(traceId: string, rowSize: number): number {
    return this.size + rowSize - (this.#sizes[this.#slots.get(traceId) ?? this.count] ?? 0);
  }

  put(row: StoredTrace, rowSize: number = sizeOfRow(row)): void {
    const slot = this.#slots.get(row.traceId) ?? this.rows.length;
    this.size += rowSize - (this.#sizes[slot] ?? 0);
    this.#sizes[slot] = rowSize;
    this.rows[slot] = row;
    this.#slots.set(row.traceId, slot);
    this.#bounds = this.#keys = undefined;
  }

  remove(traceId: string): void {
    const slot = this.find(traceId);
    if (slot < 0) return;
    this.size -= this.#sizes[slot];
    this.#sizes[slot] = this.#sizes.at(-1)!;
    this.#sizes.pop();
    this.#slots.delete(traceId);
    const last = this.rows.pop()!;
    if (slot < this.rows.length) this.#slots.set((this.rows[slot] = last).traceId, slot);
    this.#bounds = this.#keys = undefined;
  }
}

export type Page = StoredPage | ChangedPage;

/** Reads a stored page's columns. It can give only the fields of the sections that it was given. */
export class ColumnView implements PageView {
  readonly count: number;
  slot = 0;
  readonly columns: (Column | undefined)[] = [];
  #ids: string | undefined;

  constructor(
    private readonly page: StoredPage,
    private readonly sections: Partial<Record<Section, Uint8Array>>,
  ) {
    this.count = page.bounds.count;
  }

  get traceId(): string {
    return (this.#ids ??= toHex(this.page.ids!)).substr(this.slot * 32, 32);
  }

  decode(index: number): Column {
    const field = FIELDS[index];
    const section = this.sections[sectionOf(field)];
    if (section === undefined) {
      throw new TypeError(`Cannot read ${field}: its section is not loaded.`);
    }
    return this.columns[index] = new Columns(section).find(field) ?? (() => BLANK_ROW[field]);
  }

  peek(slot: number): StoredTrace {
    this.slot = slot;
    return this as unknown as StoredTrace;
  }

  row(slot: number): StoredTrace {
    this.slot = slot;
    // The id is made anew, because a slice would keep all of the page's ids in memory.
    const row = {
      ...BLANK_ROW,
      traceId: toHex(this.page.ids!.subarray(slot * 16, slot * 16 + 16)),
    };
    FIELDS.forEach((field, index) => {
      (row as Record<string, unknown>)[field] = (this.columns[index] ?? this.decode(index))(slot);
    });
    return row;
  }

  find(traceId: string): number {
    return findId(this.page.ids!, traceId);
  }
}

// A view is also the row that `peek` gives, with a getter for each field.
FIELDS.forEach((field, index) => {
  Object.defineProperty(ColumnView.prototype, field, {
    get(this: ColumnView): unknown {
      return (this.columns[index] ?? this.decode(index))(this.slot);
    },
  });
});

/** The slot of a trace among a page's ids, or -1. */
export function findId(ids: Uint8Array, traceId: string): number {
  const last = parseInt(traceId.slice(30), 16);
  for (let at = 0; at < ids.length; at += 16) {
    if (ids[at + 15] === last && toHex(ids.subarray(at, at + 16)) === traceId) return at / 16;
  }
  return -1;
}

export function hasKey(keys: Uint32Array, key: number): boolean {
  let [low, high] = [0, keys.length];
  while (low < high) {
    const middle = low + high >> 1;
    if (keys[middle] < key) low = middle + 1;
    else high = middle;
  }
  return keys[low] === key;
}
