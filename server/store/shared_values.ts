import type { TraceRow } from "./trace_row.ts";

/** Makes rows hold one copy of what they have in common, which is a third of their memory. */
export class SharedValues {
  readonly #names = new Map<string, string>();
  readonly #lists = new Map<string, unknown[]>();

  share(row: TraceRow): TraceRow {
    const { facts } = row;
    row.blocks = this.#list(row.blocks);
    facts.models &&= this.#list(facts.models);
    facts.tools &&= this.#list(facts.tools);
    for (const witness of facts.witnesses) {
      // Equal bigints are still two objects.
      if (witness.start === facts.start) witness.start = facts.start;
      if (witness.end === facts.end) witness.end = facts.end;
      witness.name &&= this.#name(witness.name);
      witness.service &&= this.#name(witness.service);
      witness.experiment &&= this.#name(witness.experiment);
      witness.run &&= this.#name(witness.run);
    }
    return row;
  }

  #name<T extends string>(name: T): T {
    return firstOf(this.#names, name, name);
  }

  #list<T>(list: T[]): T[] {
    return firstOf(this.#lists, JSON.stringify(list), list);
  }
}

function firstOf<T>(known: Map<string, unknown>, key: string, value: T): T {
  if (!known.has(key)) known.set(key, value);
  return known.get(key) as T;
}
