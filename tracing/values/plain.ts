import { Stream } from "node:stream";
import { types } from "node:util";
import { describeError } from "../warn.ts";

/** An array whose positions mean something, so that shortening keeps its first items. */
export class Tuple {
  readonly items: readonly unknown[];

  constructor(items: readonly unknown[]) {
    this.items = items;
  }
}

/** A list that is converted item by item, so that items too old to be kept cost nothing. */
export class MappedList<T = unknown> {
  readonly items: readonly T[];
  /** Should be the same function each time: it keys the cache of encoded messages. */
  readonly convert: (item: T) => unknown;

  constructor(items: readonly T[], convert: (item: T) => unknown) {
    this.items = items;
    this.convert = convert;
  }
}

/**
 * What stands for a class instance in JSON; the instance itself if its own fields will do. Of a
 * map, `maxEntries` are read.
 */
export function toPlain(value: object, maxEntries: number): unknown {
  if (ArrayBuffer.isView(value) || types.isAnyArrayBuffer(value)) {
    return `[${value.constructor.name}: ${value.byteLength} bytes]`;
  }
  if (value instanceof Blob) return `[${value.constructor.name}: ${value.size} bytes]`;
  if (value instanceof Error || types.isNativeError(value)) {
    const { type, message } = describeError(value);
    const { cause, errors } = value as Partial<AggregateError>;
    return Object.assign({ name: type, message, cause, errors }, value);
  }
  if (types.isSet(value)) return [...value as Set<unknown>];
  if (types.isMap(value) || value instanceof Headers || value instanceof URLSearchParams) {
    const entries: [unknown, unknown][] = [];
    for (const entry of value as Iterable<[unknown, unknown]>) {
      if (entries.push(entry) >= maxEntries) break;
    }
    return entries.every(([key]) => typeof key === "string")
      ? Object.fromEntries(entries)
      : entries.map(([key, item]) => typeof key === "string" ? { [key]: item } : [key, item]);
  }
  if (types.isRegExp(value)) return String(value);
  if (types.isPromise(value)) return "[Promise]";
  if (types.isGeneratorObject(value)) return "[Generator]";
  if (value instanceof ReadableStream || value instanceof Stream) return "[Stream]";
  if (value instanceof Request) return { method: value.method, url: value.url };
  if (value instanceof Response) return { status: value.status, url: value.url };
  if (types.isBoxedPrimitive(value)) return value.valueOf();
  return value;
}
