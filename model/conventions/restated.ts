// The attributes of a span that was shared without its content. They state the facts that would
// otherwise be read from that content.
import { asString } from "../text/json.ts";
import type { Convention, Halt, SpanKind } from "./convention.ts";
import { entriesAt } from "./values.ts";

export const RESTATED = {
  kind: "nodeartifact.restated.kind",
  halt: "nodeartifact.restated.halt",
  hidesFailure: "nodeartifact.restated.hides_failure",
  undercounts: "nodeartifact.restated.undercounts",
  metadata: "nodeartifact.restated.metadata",
  costUpperBound: "nodeartifact.restated.cost_upper_bound",
} as const;

const KINDS: readonly SpanKind[] = ["run", "node", "agent", "model", "tool", "other", "chain"];
const HALTS: readonly Halt[] = ["paused", "stopped"];

export const restated: Convention = {
  recognises: ({ attributes }) => attributes.has(RESTATED.kind),
  keys: {},
  kind: ({ attributes }) => KINDS.find((kind) => kind === asString(attributes.get(RESTATED.kind))),
  amendUsage: (usage) => usage,
  halt: ({ attributes }) => HALTS.find((halt) => halt === attributes.get(RESTATED.halt)),
  hidesFailure: ({ attributes }) => attributes.has(RESTATED.hidesFailure),
  undercounts: ({ attributes }) => attributes.has(RESTATED.undercounts),
  metadata: ({ attributes }) => entriesAt(attributes, RESTATED.metadata),
};
