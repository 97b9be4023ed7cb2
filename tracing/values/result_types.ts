// JSON does not say which of a result's strings were dates, or which of its objects were maps. This
// lists such values, so that a rerun can give the result back as the code first got it.
import { types } from "node:util";
import type { Fields } from "../fields.ts";
import { mapEntry } from "./plain.ts";

/** A value's type, and the keys or positions that lead to it in the result's JSON. */
export type TypedPath = [type: keyof typeof REVIVERS, ...path: (string | number)[]];

/** Bounds the work on a huge or circular result. */
const MAX_VISITED = 100_000;
const MAX_DEPTH = 64;

/** Each turns the JSON that was recorded for a value back into that value. */
const REVIVERS = {
  Date: (json: unknown): unknown => new Date(json as string ?? NaN),
  URL: (json: unknown): unknown => new URL(json as string),
  BigInt: (json: unknown): unknown => BigInt(json as string),
  Set: (json: unknown): unknown => new Set(json as unknown[]),
  Map: (json: unknown): unknown =>
    new Map(
      Array.isArray(json)
        ? json.map((entry) => Array.isArray(entry) ? entry as never : Object.entries(entry)[0])
        : Object.entries(json as object),
    ),
};

/** The values in a result that JSON has no type for, each after those inside it. */
export function typedPathsOf(result: unknown): TypedPath[] {
  const found: TypedPath[] = [];
  const path: (string | number)[] = [];
  let visited = 0;
  function visitAll(entries: Iterable<[string | number, unknown]>): void {
    for (const [key, value] of entries) {
      if (++visited > MAX_VISITED || path.length >= MAX_DEPTH) return;
      path.push(key);
      visit(value);
      path.pop();
    }
  }
  function visit(value: unknown): void {
    if (typeof value === "bigint") return void found.push(["BigInt", ...path]);
    if (typeof value !== "object" || value === null) return;
    if (Array.isArray(value)) visitAll(value.entries());
    else if (types.isDate(value)) found.push(["Date", ...path]);
    else if (value instanceof URL) found.push(["URL", ...path]);
    else if (value instanceof Set) {
      visitAll([...value].entries());
      found.push(["Set", ...path]);
    } else if (value instanceof Map) {
      const hasNames = [...value.keys()].every((key) => typeof key === "string");
      visitAll(hasNames ? value : Array.from(value, mapEntry).entries());
      found.push(["Map", ...path]);
    } else if (!ArrayBuffer.isView(value) && !("toJSON" in value)) visitAll(Object.entries(value));
  }
  visit(result);
  return found;
}

/** A copy of a recorded result in which the values at `paths` have their types again. */
export function withTypes(json: unknown, paths: TypedPath[]): unknown {
  if (paths.length === 0) return json;
  const root: Fields = { result: structuredClone(json) };
  for (const [type, ...path] of paths) {
    const keys = ["result", ...path];
    const key = keys.pop()!;
    const parent = keys.reduce((at, key) => Object.hasOwn(at, key) ? Object(at[key]) : {}, root);
    try {
      if (Object.hasOwn(parent, key)) parent[key] = REVIVERS[type](parent[key]);
    } catch {
      // The value was masked, so it stays as it was recorded.
    }
  }
  return root.result;
}
