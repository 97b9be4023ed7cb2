// A trace's row is stored as arrays, because field names would take a third of its bytes. A field's
// place is part of the stored format: add new fields at the end, and never reuse a place.
import type { TraceFacts } from "../../model/trace/facts.ts";
import type { Witness } from "../../model/trace/witness.ts";
import type { TraceRow } from "./trace_row.ts";

export type PackedRow = [row: unknown[], facts: unknown[], ...witnesses: unknown[][]];

/** Does not compile unless every field has a place. */
type Fields<T, Names extends readonly (keyof T)[]> = keyof T extends Names[number] ? Names : never;

function fieldsOf<T>(): <const Names extends readonly (keyof T)[]>(
  names: Fields<T, Names>,
) => Names {
  return (names) => names;
}

const ROW = fieldsOf<Omit<TraceRow, "facts">>()(
  ["lastArrival", "created", "pages", "blocks", "ids", "diagrams"],
);

// deno-fmt-ignore
const FACTS = fieldsOf<Omit<TraceFacts, "witnesses">>()([
  "start", "end", "spanCount", "calls", "tokensIn", "tokensOut", "cost", "models", "tools",
  "unpriced", "uncounted", "errors", "error", "lastFailure", "firstContent", "parents", "paused",
  "sessions", "sources",
]);

// deno-fmt-ignore
const WITNESS = fieldsOf<Witness>()([
  "id", "start", "end", "level", "child", "name", "service", "run", "anchor", "input", "thread",
  "experiment", "session", "agent", "question", "conversation", "hint", "failed", "resumed",
  "branch", "batch", "evaluation",
]);

function toArray<T>(object: T, fields: readonly (keyof T)[]): unknown[] {
  const values = fields.map((field) => object[field]);
  while (values.length > 0 && values.at(-1) === undefined) values.pop();
  return values;
}

function toObject<T>(values: unknown[], fields: readonly (keyof T)[]): T {
  const object = {} as Record<keyof T, unknown>;
  for (let at = 0; at < values.length; at++) {
    if (values[at] !== undefined) object[fields[at]] = values[at];
  }
  return object as T;
}

export function packRow(row: TraceRow): PackedRow {
  const witnesses = row.facts.witnesses.map((witness) => toArray(witness, WITNESS));
  return [toArray(row, ROW), toArray(row.facts, FACTS), ...witnesses];
}

export function unpackRow([own, facts, ...witnesses]: PackedRow): TraceRow {
  const row = toObject<TraceRow>(own, ROW);
  row.facts = toObject<TraceFacts>(facts, FACTS);
  row.facts.witnesses = witnesses.map((witness) => toObject<Witness>(witness, WITNESS));
  return row;
}
