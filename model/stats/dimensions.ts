// The dimensions by which runs are grouped. Breakdowns, the list's filter menus and the search for
// what bad runs have in common all use them. Each value has a search term that finds its runs.
import { errorPattern } from "../search/error_pattern.ts";
import { edgeName, filterTerm, keyedName, nameTerm } from "../search/terms.ts";
import { scoresOf } from "../scores/trace_scores.ts";
import { LIMITS } from "../text/compact.ts";
import type { ActivityList } from "../trace/activity.ts";
import { statusAt, type TraceRecord } from "../trace/summary.ts";
import { namesOf, type Totals } from "../trace/totals.ts";

export interface Dimension {
  /** The name that the `by` parameter takes. */
  name: string;
  /** A run's values, each once. */
  values(run: TraceRecord, now: number): readonly string[];
  /**
   * Only a dimension that counts calls, and not runs, has this. A name may occur more than once.
   */
  calls?(run: TraceRecord): readonly Totals[];
  /** Whether the run may have more values than its row keeps. */
  isCut?(run: TraceRecord): boolean;
  /** It reads the details of a row, which are loaded only on demand. */
  readsDetails?: boolean;
  /** The term that finds the runs with a value, or without any. `null` if there is no such term. */
  term(value: string | null): string | null;
}

const NONE: readonly string[] = [];

function listOf(value: string | null): readonly string[] {
  return value === null ? NONE : [value];
}

function termsOf(filter: string): Dimension["term"] {
  return (value) => value === null ? `-${filter}:*` : nameTerm(filter, value);
}

function fieldDimension(name: "service" | "agent" | "user" | "experiment"): Dimension {
  return { name, values: (run) => listOf(run[name]), term: termsOf(name) };
}

function listDimension(name: string, list: ActivityList, values: Dimension["values"]): Dimension {
  const isCut = ({ cutLists }: TraceRecord): boolean => cutLists.includes(list);
  return { name, values, isCut, readsDetails: true, term: termsOf(name) };
}

function distinct(names: string[]): string[] {
  return names.length > 1 ? [...new Set(names)] : names;
}

function namesIn(list: readonly Totals[]): readonly string[] {
  if (list.length > 1) return distinct(namesOf(list));
  return list.length === 0 ? NONE : listOf(list[0].name);
}

const hasErrors = ({ errors }: Totals): boolean => errors > 0;

function failedIn(list: readonly Totals[]): readonly string[] {
  return list.some(hasErrors) ? namesIn(list.filter(hasErrors)) : NONE;
}

/**
 * Makes two dimensions for a kind of call: one for all such calls, and one for those that failed.
 */
function callDimensions(
  kind: "model" | "tool" | "node",
  calls: NonNullable<Dimension["calls"]>,
): Dimension[] {
  return [
    {
      ...listDimension(kind, kind, (run) => namesIn(calls(run))),
      calls,
      term: (value) => value === null ? `unnamed:${kind}` : nameTerm(kind, value),
    },
    {
      ...listDimension(`${kind}.failed`, kind, (run) => failedIn(calls(run))),
      term: (value) => value === null ? null : nameTerm(`${kind}.failed`, value),
    },
  ];
}

const hasManyKeys = ({ metadata }: TraceRecord): boolean =>
  Object.keys(metadata).length >= LIMITS.metadata;

const FIXED: readonly Dimension[] = [
  {
    name: "status",
    values: (run, now) => [statusAt(run, now)],
    term: (value) => `status:${value}`,
  },
  fieldDimension("service"),
  fieldDimension("agent"),
  fieldDimension("user"),
  fieldDimension("experiment"),
  {
    name: "tag",
    values: ({ tags }) => tags,
    isCut: ({ tags }) => tags.length >= LIMITS.tags,
    term: termsOf("tag"),
  },
  {
    name: "error",
    values: ({ error }) => error === null ? NONE : [errorPattern(error)],
    term: (value) => value === null ? "-error:*" : filterTerm("error.kind", value),
  },
  ...callDimensions("model", (run) => run.modelTotals),
  ...callDimensions("tool", (run) => run.toolTotals),
  ...callDimensions("node", (run) => run.nodeTotals),
  listDimension("graph", "node", ({ graphs }) => graphs.map(({ name }) => name)),
  listDimension(
    "edge",
    "node",
    ({ graphs }) =>
      graphs.length === 0
        ? NONE
        : distinct(graphs.flatMap(({ edges }) => edges.map(([from, to]) => edgeName(from, to)))),
  ),
  listDimension("source", "source", ({ sources }) => sources),
  listDimension("prompt", "prompt", ({ prompts }) => prompts),
  {
    name: "meta",
    values: ({ metadata }) => Object.keys(metadata),
    isCut: hasManyKeys,
    readsDetails: true,
    term: termsOf("meta"),
  },
  {
    name: "score",
    values: (run) => scoresOf(run).map(([name]) => name),
    term: (value) => value === null ? null : `${keyedName("score", value)}:*`,
  },
];

export function metadataDimension(key: string): Dimension {
  return {
    name: `meta.${key}`,
    values: ({ metadata }) => Object.hasOwn(metadata, key) ? [String(metadata[key])] : NONE,
    isCut: (run) => !Object.hasOwn(run.metadata, key) && hasManyKeys(run),
    readsDetails: true,
    term: termsOf(keyedName("meta", key)),
  };
}

function scoreDimension(wanted: string): Dimension {
  return {
    name: `score.${wanted}`,
    values(run) {
      const score = scoresOf(run).find(([name]) => name === wanted);
      return score ? distinct((score[2]?.slice(1) ?? [score[1]]).map(String)) : NONE;
    },
    term: termsOf(keyedName("score", wanted)),
  };
}

export const DIMENSION_NAMES: readonly string[] = [
  ...FIXED.map(({ name }) => name),
  "meta.KEY",
  "score.NAME",
];

/**
 * @example
 * findDimension("meta.plan")?.term("pro"); // meta.plan:=pro
 */
export function findDimension(name: string): Dimension | undefined {
  const [, family, key] = /^(meta|score)\.(.+)$/s.exec(name) ?? [];
  if (key) return family === "meta" ? metadataDimension(key) : scoreDimension(key);
  return FIXED.find((dimension) => dimension.name === name);
}
