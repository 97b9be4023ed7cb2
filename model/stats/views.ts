// What the figures across runs look like to the pages, the API, the command line and MCP. Each `q`
// is the search that finds exactly the runs that are counted beside it.

/** The totals of some runs or of their calls. An amount that none of them states is `null`. */
export interface Figures {
  count: number;
  /** How many failed. */
  errors: number;
  /** The three times count only the runs or calls that have ended. */
  p50Ms: number | null;
  p95Ms: number | null;
  totalMs: number;
  inputTokens: number | null;
  outputTokens: number | null;
  /**
   * These flags say that some model call has no tokens or no known cost, so the sum is a lower
   * bound.
   */
  tokensPartial: boolean;
  cost: number | null;
  costPartial: boolean;
  /** Some model call does not say how much input was cached, so the true cost may be lower. */
  costUpperBound?: boolean;
  /** By name, the mean over the runs that have the score, and their number. */
  scores: Record<string, { mean: number; count: number }>;
}

export interface Linked extends Figures {
  q: string;
}

export interface Bar extends Linked {
  /** ISO 8601, in UTC. */
  start: string;
}

export interface StatsGroup extends Figures {
  /** `null` for the runs without a value, or the calls without a name. */
  key: string | null;
  /** The same as `count`, unless that counts calls. */
  runs: number;
  q: string | null;
  /** Finds the runs with the failures that `errors` counts. */
  errorsQ: string | null;
  previous: Figures | null;
}

export interface ErrorCause {
  /** The message, with `*` for its numbers and ids. */
  cause: string;
  /** The runs with this error, and those of them that failed. */
  count: number;
  failed: number;
  /** The count in the previous period, or `null` if that is not known. */
  previousCount: number | null;
  isNew: boolean;
  first: string;
  last: string;
  q: string;
}

export interface Covered {
  /** ISO 8601, or `null` for a side that is open. */
  from: string | null;
  to: string | null;
  /** What the figures leave out, in sentences. Empty when they are whole. */
  caveats: string[];
}

export interface Stats extends Covered {
  kind: "stats";
  by: string | null;
  counts: "runs" | "calls";
  total: Linked;
  /** The figures of the previous period of the same length, if it has any runs. */
  previous: Linked | null;
  stepMs: number;
  series: Bar[];
  groups: StatsGroup[];
  groupCount: number;
  /** New causes come first, and then the commonest. */
  causes: ErrorCause[];
  causeCount: number;
}

export const GROUP_ORDERS = ["count", "errors", "p50", "p95", "time", "tokens", "cost"] as const;
export type GroupOrder = typeof GROUP_ORDERS[number];

/** The values that a filter can take among some runs, the commonest first. */
export interface FilterValues {
  values: { value: string; runs: number; term: string }[];
  valueCount: number;
  caveats: string[];
}

export interface MapNode extends Figures {
  name: string;
  /** Its id in the diagram. */
  id: string;
  runs: number;
  q: string;
  errorsQ: string;
}

export interface MapEdge {
  from: string;
  to: string;
  /** Its id in the diagram. */
  id: string;
  /** Zero for an edge of the graph that no matching run took. */
  count: number;
  runs: number;
  q: string;
}

export interface GraphMap extends Covered {
  /** The graphs among the matching runs, the commonest first. */
  graphs: { name: string; runs: number }[];
  /** `null` if no matching run has the graph. */
  graph: {
    name: string;
    runs: number;
    q: string;
    /** Mermaid source, with the figures in its labels. */
    diagram: string;
    nodes: MapNode[];
    edges: MapEdge[];
  } | null;
}

/** A property of runs, and how many have it among those that match and among the others. */
export interface Trait {
  /** A dimension's name, such as `tool` or `meta.plan`. */
  dimension: string;
  value: string;
  /** The trait is that a run lacks the value. */
  isAbsent: boolean;
  matching: number;
  others: number;
  q: string;
  /** `null` if no one search finds the other runs. */
  othersQ: string | null;
}

export interface Finding extends Trait {
  /** The p-value, corrected for the number of traits that were tested. */
  p: number;
  /** Traits with the same counts, which the figures cannot tell from this one. */
  alike: Trait[];
}

export interface AgentFindings {
  service: string | null;
  agent: string | null;
  matching: number;
  others: number;
  q: string;
  othersQ: string | null;
  /** The strongest first. Empty when nothing stands out. */
  findings: Finding[];
  /**
   * In a search for failures, the errors and failed calls. Every such run has some, so they are not
   * findings.
   */
  symptoms: Trait[];
  /** A matching run and the other run that is most like it. */
  pair: { matching: string; other: string } | null;
}

export interface Common extends Covered {
  kind: "common";
  /** The agents with the most matching runs. */
  agents: AgentFindings[];
  /** How many traits were tested. */
  tried: number;
}
