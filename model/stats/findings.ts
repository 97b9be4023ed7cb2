// Finds what sets the runs that match a search apart from the other runs of their agent.
import { readTerms, type Term } from "../search/query.ts";
import { joinSearch } from "../search/terms.ts";
import type { Dimension } from "./dimensions.ts";
import { countCaveats } from "./figures.ts";
import { correctionFor, FisherTest } from "./fisher.ts";
import type { TraitCount, TraitCounts } from "./traits.ts";
import type { AgentFindings, Finding, Trait } from "./views.ts";

/**
 * The significance level. If nothing sets the runs apart, at most this share of searches gets a
 * finding.
 */
const SIGNIFICANCE_LEVEL = 0.01;
/**
 * Among a million runs any difference is significant, so a trait's two shares must also be this far
 * apart.
 */
const MIN_DIFFERENCE = 0.05;
const MAX_FINDINGS = 10, MAX_ALIKE = 5, MAX_SYMPTOMS = 6;

/**
 * In these dimensions, the absence of a value can be a finding too, such as a tool that was not
 * called.
 */
const TESTED_FOR_ABSENCE = ["source", "tool", "node", "tag"];
/**
 * The dimensions that would only restate a filter. For other filters, it is the one of the same
 * name.
 */
const RESTATED: Record<string, string[]> = { edge: ["edge", "node"], node: ["node", "edge"] };

export interface AgentRuns {
  service: string | null;
  agent: string | null;
  counts: TraitCounts;
  /** The search that finds all these runs. */
  q: string;
}

export interface RankedFindings extends Omit<AgentFindings, "pair"> {
  /** A matching run that has the strongest finding's trait. */
  example: string | undefined;
}

interface Candidate {
  dimension: Dimension;
  value: string;
  isAbsent: boolean;
  count: TraitCount;
  logP: number;
}

/**
 * Tests each agent's traits and ranks the significant ones. `q` is the search, without its times.
 */
export function rankFindings(
  agents: readonly AgentRuns[],
  q: string,
): { agents: RankedFindings[]; tried: number; caveats: string[] } {
  const criteria = new SearchCriteria(q);
  const minLogPs: number[] = [];
  const candidates = agents.map(({ counts }) => candidatesOf(counts, criteria, minLogPs));
  const logFactor = Math.log(correctionFor(minLogPs, SIGNIFICANCE_LEVEL));
  const ranked = agents.map(({ service, agent, counts, q: scope }, at): RankedFindings => {
    const [own, others] = [
      joinSearch(q, scope),
      criteria.opposite && joinSearch(criteria.opposite, scope),
    ];
    const traitOf = (
      { dimension, value, isAbsent, count }: Omit<Candidate, "logP">,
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
    const significant = withoutImpliedAbsences(
      candidates[at].filter(({ logP }) => logP + logFactor <= Math.log(SIGNIFICANCE_LEVEL)),
    ).sort((a, b) => a.logP - b.logP);
    const alike = Map.groupBy(significant, ({ count }) => `${count.matching} ${count.others}`);
    return {
      service,
      agent,
      matching: counts.matching,
      others: counts.others,
      q: own,
      othersQ: others,
      findings: [...alike.values()].slice(0, MAX_FINDINGS).map(([first, ...rest]): Finding => ({
        ...traitOf(first),
        p: Number(Math.exp(first.logP + logFactor).toPrecision(2)),
        alike: rest.slice(0, MAX_ALIKE).map(traitOf),
      })),
      symptoms: counts.dimensions.filter(({ dimension }) => criteria.isSymptom(dimension))
        .flatMap(({ dimension, values }) =>
          Array.from(values, ([value, count]) => ({ dimension, value, count, isAbsent: false }))
        ).filter(({ count }) => count.matching > 0)
        .sort((a, b) => b.count.matching - a.count.matching).slice(0, MAX_SYMPTOMS).map(traitOf),
      example: significant[0]?.count.example,
    };
  });
  return { agents: ranked, tried: minLogPs.length, caveats: caveatsOf(agents) };
}

/** Returns the opposite term. A plain word that starts with a minus, such as `--force`, has none. */
function negate({ source, excluded }: Term): string | null {
  if (excluded) return source.slice(1);
  return source.startsWith("-") ? null : `-${source}`;
}

/** What a search itself asks for. All its matches have that, so it cannot be a finding. */
class SearchCriteria {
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
    this.opposite = terms.length === 1 ? negate(terms[0]) : null;
  }

  isSymptom({ name }: Dimension): boolean {
    return this.isByFailure && /^(error|\w+\.failed)$/.test(name) && !name.startsWith("meta.");
  }

  mayBeFinding(dimension: Dimension): boolean {
    return !this.#restated.has(dimension.name) && !this.isSymptom(dimension);
  }
}

/** Tests the traits of one agent. For each, it adds the smallest possible p-value to `minLogPs`. */
function candidatesOf(
  counts: TraitCounts,
  criteria: SearchCriteria,
  minLogPs: number[],
): Candidate[] {
  const { matching, others } = counts;
  if (matching === 0 || others === 0) return [];
  const test = new FisherTest(matching, others);
  const candidates: Candidate[] = [];
  const consider = (trait: Omit<Candidate, "logP">): void => {
    const { count } = trait;
    const all = count.matching + count.others;
    minLogPs.push(test.minLogP(all));
    if (count.matching / matching - count.others / others < MIN_DIFFERENCE) return;
    candidates.push({ ...trait, logP: test.logP(count.matching, all) });
  };
  for (const { dimension, values, cutRuns } of counts.dimensions) {
    if (!criteria.mayBeFinding(dimension)) continue;
    // A run that fails ends early, and so lacks whatever would have come later.
    const testsAbsence = TESTED_FOR_ABSENCE.includes(dimension.name) && !criteria.isByFailure &&
      cutRuns === 0;
    for (const [value, count] of values) {
      consider({ dimension, value, count, isAbsent: false });
      if (!testsAbsence) continue;
      const lacking = { matching: matching - count.matching, others: others - count.others };
      consider({ dimension, value, count: { ...lacking, example: undefined }, isAbsent: true });
    }
  }
  return candidates;
}

/**
 * Drops a finding that a value is absent if a stronger one says that another value of the dimension
 * is present, since the first follows from the second.
 */
function withoutImpliedAbsences(significant: Candidate[]): Candidate[] {
  return significant.filter(({ isAbsent, dimension, logP }) =>
    !isAbsent ||
    !significant.some((other) =>
      !other.isAbsent && other.dimension === dimension && other.logP <= logP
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
