// What sets the runs that match a search apart from the other runs of their agent.
import { readTerms } from "../search/query.ts";
import { joinSearch } from "../search/terms.ts";
import type { Dimension } from "./dimensions.ts";
import { countCaveats } from "./figures.ts";
import { correctionFor, FisherTest } from "./fisher.ts";
import type { TraitCount, TraitCounts } from "./traits.ts";
import type { AgentFindings, Finding, Trait } from "./views.ts";

/** Where nothing sets the runs apart, at most this share of searches gets any finding. */
export const LEVEL = 0.01;
/** Among a million runs any difference is significant. A finding's shares are this far apart. */
const LEAST_DIFFERENCE = 0.05;
const MAX_FINDINGS = 10, MAX_ALIKE = 5, MAX_SYMPTOMS = 6;

/** What a run may be remiss not to have. */
const MAY_BE_MISSED = ["source", "tool", "node", "tag"];
/** For a filter, the dimensions that only say again what it asks. */
const RESTATED: Record<string, string[]> = { edge: ["edge", "node"], node: ["node", "edge"] };

export interface AgentRuns {
  service: string | null;
  agent: string | null;
  counts: TraitCounts;
  /** Finds all of them. */
  q: string;
}

export interface Judged extends Omit<AgentFindings, "pair"> {
  /** A matching run that has the strongest finding's trait. */
  example: string | undefined;
}

interface Candidate {
  dimension: Dimension;
  value: string;
  isAbsent: boolean;
  count: TraitCount;
  logChance: number;
}

/** `q` is the search that the runs match or not, without its times. */
export function judge(
  agents: readonly AgentRuns[],
  q: string,
): { agents: Judged[]; tried: number; caveats: string[] } {
  const asked = new Asked(q);
  const leastChances: number[] = [];
  const candidates = agents.map(({ counts }) => candidatesOf(counts, asked, leastChances));
  const logFactor = Math.log(correctionFor(leastChances, LEVEL));
  const judged = agents.map(({ service, agent, counts, q: scope }, at): Judged => {
    const [own, others] = [
      joinSearch(q, scope),
      asked.opposite && joinSearch(asked.opposite, scope),
    ];
    const traitOf = (
      { dimension, value, isAbsent, count }: Omit<Candidate, "logChance">,
    ): Trait => {
      const term = (isAbsent ? "-" : "") + dimension.term(value);
      return {
        dimension: dimension.name,
        value,
        isAbsent,
        matching: count.matching,
        others: count.others,
        q: joinSearch(term, own),
        othersQ: others && joinSearch(term, others),
      };
    };
    const passed = withoutMirrors(
      candidates[at].filter(({ logChance }) => logChance + logFactor <= Math.log(LEVEL)),
    ).sort((a, b) => a.logChance - b.logChance);
    const alike = Map.groupBy(passed, ({ count }) => `${count.matching} ${count.others}`);
    return {
      service,
      agent,
      matching: counts.matching,
      others: counts.others,
      q: own,
      othersQ: others,
      findings: [...alike.values()].slice(0, MAX_FINDINGS).map(([first, ...rest]): Finding => ({
        ...traitOf(first),
        p: Number(Math.exp(first.logChance + logFactor).toPrecision(2)),
        alike: rest.slice(0, MAX_ALIKE).map(traitOf),
      })),
      symptoms: counts.dimensions.filter(({ dimension }) => asked.isSymptom(dimension))
        .flatMap(({ dimension, values }) =>
          Array.from(values, ([value, count]) => ({ dimension, value, count, isAbsent: false }))
        ).filter(({ count }) => count.matching > 0)
        .sort((a, b) => b.count.matching - a.count.matching).slice(0, MAX_SYMPTOMS).map(traitOf),
      example: passed[0]?.count.example,
    };
  });
  return { agents: judged, tried: leastChances.length, caveats: caveatsOf(agents) };
}

/** What the search asks for, which is no news about the runs that it finds. */
class Asked {
  /** The term that finds the runs that do not match, if one does. */
  readonly opposite: string | null;
  readonly isByFailure: boolean;
  readonly #restated = new Set<string>();

  constructor(q: string) {
    const terms = readTerms(q);
    for (const { filter } of terms) {
      for (const name of filter ? RESTATED[filter.name] ?? [filter.name] : []) {
        this.#restated.add(name);
      }
      if (filter?.name.endsWith(".failed")) this.#restated.add(filter.name.split(".")[0]);
    }
    this.isByFailure = terms.some(({ filter, value, excluded }) =>
      filter?.name === "status"
        ? /failed/i.test(value) !== excluded
        : !excluded && /^error\b|^\w+\.failed$/.test(filter?.name ?? "")
    );
    const [only] = terms;
    this.opposite = terms.length !== 1
      ? null
      : only.excluded
      ? only.source.slice(1)
      : only.source.startsWith("-")
      ? null
      : `-${only.source}`;
  }

  isSymptom({ name }: Dimension): boolean {
    return this.isByFailure && /^(error|\w+\.failed)$/.test(name) && !name.startsWith("meta.");
  }

  isNews(dimension: Dimension): boolean {
    return !this.#restated.has(dimension.name) && !this.isSymptom(dimension);
  }
}

/** Adds to `leastChances` an entry for each test that it makes. */
function candidatesOf(counts: TraitCounts, asked: Asked, leastChances: number[]): Candidate[] {
  const { matching, others } = counts;
  if (matching === 0 || others === 0) return [];
  const test = new FisherTest(matching, others);
  const candidates: Candidate[] = [];
  const consider = (trait: Omit<Candidate, "logChance">): void => {
    const { count } = trait;
    const all = count.matching + count.others;
    leastChances.push(test.leastLogChance(all));
    if (count.matching / matching - count.others / others < LEAST_DIFFERENCE) return;
    candidates.push({ ...trait, logChance: test.logChance(count.matching, all) });
  };
  for (const { dimension, values, cutRuns } of counts.dimensions) {
    if (!asked.isNews(dimension)) continue;
    // A run that fails ends early, and so lacks whatever would have come later.
    const mayBeMissed = MAY_BE_MISSED.includes(dimension.name) && !asked.isByFailure &&
      cutRuns === 0;
    for (const [value, count] of values) {
      consider({ dimension, value, count, isAbsent: false });
      if (!mayBeMissed) continue;
      const lacking = { matching: matching - count.matching, others: others - count.others };
      consider({ dimension, value, count: { ...lacking, example: undefined }, isAbsent: true });
    }
  }
  return candidates;
}

/** Runs that have one value more often have its rivals less often, which is no second finding. */
function withoutMirrors(passed: Candidate[]): Candidate[] {
  return passed.filter(({ isAbsent, dimension, logChance }) =>
    !isAbsent ||
    !passed.some((other) =>
      !other.isAbsent && other.dimension === dimension && other.logChance <= logChance
    )
  );
}

function caveatsOf(agents: readonly AgentRuns[]): string[] {
  const all = agents.flatMap(({ counts }) => counts.dimensions)
    .filter(({ dimension }) => !/^\w+\.failed$/.test(dimension.name));
  const byName = Map.groupBy(all, ({ dimension }) => dimension.name);
  const full = [...byName].flatMap(([name, some]) => some.some(({ isFull }) => isFull) ? name : []);
  if (agents.some(({ counts }) => counts.hasMoreKeys)) full.push("further keys of metadata");
  return [
    ...[...byName].flatMap(([name, some]) =>
      countCaveats(name, some.reduce((sum, { cutRuns }) => sum + cutRuns, 0), false)
    ),
    ...full.length > 0
      ? [`There were too many values to try them all for: ${full.join(", ")}.`]
      : [],
  ];
}
