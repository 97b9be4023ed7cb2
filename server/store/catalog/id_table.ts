const FIRST_SLOTS = 1024;
const MAX_FILL = 0.8, GROWTH = 1.25;

/**
 * A hash table from a trace id to the pages that may hold it, in 10 to 13 bytes a trace. It never
 * misses a page. Entries are never removed, so the caller checks the page itself.
 */
export class IdTable {
  /** Each entry is the id's hash, then its page's number plus one. Zero is an empty slot. */
  #slots = new Uint32Array(2 * FIRST_SLOTS);
  #count = 0;

  /** Adds a run of ids, 16 bytes each. */
  addAll(ids: Uint8Array, page: number): void {
    for (let at = 0; at < ids.length; at += 16) this.#add(hashOfBytes(ids, at), page + 1);
  }

  add(traceId: string, page: number): void {
    this.#add(hashOfHex(traceId), page + 1);
  }

  pagesOf(traceId: string): number[] {
    const slots = this.#slots;
    const hash = hashOfHex(traceId);
    const pages = [] as number[];
    for (let at = firstPlace(slots, hash); slots[at + 1] !== 0; at = nextPlace(slots, at)) {
      if (slots[at] === hash) pages.push(slots[at + 1] - 1);
    }
    return pages;
  }

  #add(hash: number, value: number): void {
    const slots = this.#slots;
    let at = firstPlace(slots, hash);
    for (; slots[at + 1] !== 0; at = nextPlace(slots, at)) {
      if (slots[at] === hash && slots[at + 1] === value) return;
    }
    slots[at] = hash;
    slots[at + 1] = value;
    if (++this.#count > slots.length / 2 * MAX_FILL) this.#grow();
  }

  #grow(): void {
    const old = this.#slots;
    this.#slots = new Uint32Array(2 * Math.ceil(old.length / 2 * GROWTH));
    this.#count = 0;
    for (let at = 0; at < old.length; at += 2) {
      if (old[at + 1] !== 0) this.#add(old[at], old[at + 1]);
    }
    old.buffer.transfer(0);
  }
}

/** Places rise with the hash, so a table that grows is read and written nearly in order. */
function firstPlace({ length }: Uint32Array, hash: number): number {
  return 2 * Math.floor(hash / 2 ** 32 * (length / 2));
}

function nextPlace({ length }: Uint32Array, at: number): number {
  return at + 2 < length ? at + 2 : 0;
}

function hashOfBytes(bytes: Uint8Array, from: number): number {
  let hash = 0;
  for (let at = from; at < from + 16; at++) hash = mix(hash, bytes[at]);
  return hash >>> 0;
}

function hashOfHex(traceId: string): number {
  let hash = 0;
  for (let at = 0; at < 32; at += 2) {
    hash = mix(hash, digitAt(traceId, at) << 4 | digitAt(traceId, at + 1));
  }
  return hash >>> 0;
}

function digitAt(hex: string, at: number): number {
  const code = hex.charCodeAt(at);
  return code < 0x3a ? code - 0x30 : code - 0x57;
}

function mix(hash: number, byte: number): number {
  hash = Math.imul(hash ^ byte, 0x9e3779b1 | 0);
  return hash ^ hash >>> 15;
}
