import { Stream } from "node:stream";
import { types } from "node:util";
import { describeError } from "../warn.ts";

/** An array whose positions mean something, such as the arguments of a call. */
export class Tuple {
  readonly items: readonly unknown[];

  constructor(items: readonly unknown[]) {
    this.items = items;
  }
}

/** A list that is converted item by item, so that items that cannot be kept cost nothing. */
export class MappedList<T = unknown> {
  readonly items: readonly T[];
  /** Pass the same function each time, because it is the key of the cache of copied messages. */
  readonly convert: (item: T) => unknown;

  constructor(items: readonly T[], convert: (item: T) => unknown) {
    this.items = items;
    this.convert = convert;
  }
}

/**
 * Converts a built-in object to a value that JSON can hold, and returns any other instance as it
 * is. A returned `Map` has only string keys.
 */
export function toPlain(value: object): unknown {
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
    const map = value instanceof Map ? value : new Map(value as Iterable<[unknown, unknown]>);
    return [...map.keys()].every((key) => typeof key === "string")
      ? map
      : new MappedList([...map], mapEntry);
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

/** How an entry is recorded in a map that has keys other than strings. */
export function mapEntry([key, item]: [unknown, unknown]): unknown {
  return typeof key === "string" ? { [key]: item } : [key, item];
}
