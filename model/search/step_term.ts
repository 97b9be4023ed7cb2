import { readTerms, type Term } from "./query.ts";

/** The first term of a search that leads to a step of each matching run. */
export function stepTermOf(q: string): Term | undefined {
  return readTerms(q).find(({ filter, excluded }) =>
    !excluded && ["node", "node.failed", "edge"].includes(filter?.name ?? "")
  );
}
