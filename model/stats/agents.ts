// A run is compared only with runs of the same agent in the same service.
import { counted } from "../text/format.ts";
import type { TraceRecord } from "../trace/summary.ts";
import { MAX_GROUPS } from "./groups.ts";
import type { Period } from "./period.ts";
import type { Tally } from "./tally.ts";
import { TraitCounts } from "./traits.ts";

const MAX_AGENTS = 5;
/** The pair of runs that is most alike is chosen from samples of these sizes. */
const MATCHING_SAMPLE = 40, OTHER_SAMPLE = 250;

export type Agent = Pick<TraceRecord, "service" | "agent">;

/** Counts the matching runs of each agent. With `keepsIds`, `has` tells which runs those were. */
export class AgentCounts implements Tally {
  readonly readsDetails = false;
  readonly #agents = new Map<string, Agent & { runs: number }>();
  readonly #ids = new Set<string>();
  #runs = 0;

  constructor(readonly period: Period, private readonly keepsIds: boolean) {}

  add(record: TraceRecord): void {
    const { service, agent } = record;
    const key = `${service?.length} ${service} ${agent}`;
    const known = this.#agents.get(key);
    if (known) known.runs++;
    else if (this.#agents.size < MAX_GROUPS) this.#agents.set(key, { service, agent, runs: 1 });
    if (this.keepsIds) this.#ids.add(record.traceId);
    this.#runs++;
  }

  readonly has = ({ traceId }: TraceRecord): boolean => this.#ids.has(traceId);

  commonest(): (Agent & { runs: number })[] {
    return [...this.#agents.values()].sort((a, b) => b.runs - a.runs).slice(0, MAX_AGENTS);
  }

  caveats(): string[] {
    const left = this.commonest().reduce((left, { runs }) => left - runs, this.#runs);
    return left === 0 ? [] : [
      `Only the ${MAX_AGENTS} agents with the most matching runs are looked into, which leaves ` +
      `out ${counted(left, "run")}. Add agent: to the search for another.`,
    ];
  }
}

/** Counts the traits of all the runs of some agents. */
export class AgentTraits implements Tally {
  readonly readsDetails = true;
  readonly agents: (Agent & { counts: TraitCounts; matchingIds: string[]; otherIds: string[] })[];

  constructor(
    readonly period: Period,
    agents: readonly Agent[],
    private readonly matches: (record: TraceRecord) => boolean,
  ) {
    this.agents = agents.map(({ service, agent }) => (
      { service, agent, counts: new TraitCounts(), matchingIds: [], otherIds: [] }
    ));
  }

  add(record: TraceRecord): void {
    const { service, agent } = record;
    const entry = this.agents.find((entry) => entry.agent === agent && entry.service === service);
    if (!entry) return;
    const matches = this.matches(record);
    entry.counts.add(record, matches);
    if (matches) {
      if (entry.matchingIds.length < MATCHING_SAMPLE) entry.matchingIds.push(record.traceId);
    } else if (entry.otherIds.length < OTHER_SAMPLE && record.status !== "running") {
      entry.otherIds.push(record.traceId);
    }
  }
}
