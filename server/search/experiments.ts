import { type Experiment, summarizeExperiment } from "../../model/experiments/experiment.ts";
import { type Group, groupByExperiment, MEASURES } from "../../model/experiments/group.ts";
import { histograms } from "../../model/experiments/histogram.ts";
import { testChanges } from "../../model/experiments/test_changes.ts";
import type { ExperimentComparison, ExperimentList } from "../../model/experiments/views.ts";
import { clip } from "../../model/text/format.ts";
import type { Listing } from "../../model/search/listing.ts";
import { HttpError } from "../http/route.ts";
import type { Store } from "../store/store.ts";
import { getListings } from "./listings.ts";
import { Pacer } from "../../model/span/pacer.ts";

const LATEST_RUNS = 60;
const TEST_CHANGES = 50;

const grouped = new WeakMap<Store, { listings: readonly Listing[]; groups: Group[] }>();
const summaries = new WeakMap<Group, Experiment>();

async function getGroups(store: Store): Promise<Group[]> {
  const listings = await getListings(store);
  const earlier = grouped.get(store);
  if (earlier?.listings === listings) return earlier.groups;
  const groups = groupByExperiment(listings, earlier?.groups);
  grouped.set(store, { listings, groups });
  return groups;
}

async function summarizeAll(groups: readonly Group[]): Promise<Experiment[]> {
  const pacer = new Pacer();
  for (const group of groups) {
    if (pacer.isDue(true)) await pacer.rest();
    if (!summaries.has(group)) summaries.set(group, summarizeExperiment(group));
  }
  return groups.map((group) => summaries.get(group)!);
}

/** Some of the experiments, the one with the newest trace first. */
export async function listExperiments(
  store: Store,
  { offset, limit }: { offset: number; limit: number },
): Promise<ExperimentList> {
  const all = await getGroups(store);
  const groups = all.slice(offset, offset + limit);
  const experiments = await summarizeAll(groups);
  const durations = histograms(groups, MEASURES.duration);
  return {
    experiments: experiments.map((experiment, at) => ({ ...experiment, durations: durations[at] })),
    total: all.length,
  };
}

/** The names of the latest experiments. */
export async function experimentNames(store: Store, limit: number): Promise<string[]> {
  return (await getGroups(store)).slice(0, limit).map(({ name }) => name);
}

/** The experiments that a request's `a` and `b` name. */
export function chosenNames({ searchParams }: URL): string[] {
  return [...new Set(["a", "b"].flatMap((side) => searchParams.get(side) || []))];
}

/**
 * One experiment in full, or two side by side.
 *
 * @throws {HttpError} 404 if no trace has one of the names.
 */
export async function compareExperiments(
  store: Store,
  names: readonly string[],
): Promise<ExperimentComparison> {
  const all = await getGroups(store);
  const groups = names.map((name) => {
    const group = all.find((group) => group.name === name);
    if (!group) throw new HttpError(404, `There is no experiment "${clip(name)}".`);
    return group;
  });
  const totals = await summarizeAll(groups);
  const [duration, tokens, cost, score] = (["duration", "tokens", "cost", "score"] as const)
    .map((measure) => histograms(groups, MEASURES[measure]));
  const experiments = await Promise.all(groups.map(async (group, at) => {
    const runs = group.traces.values().filter(({ isVerdict }) => !isVerdict).take(LATEST_RUNS);
    return {
      ...totals[at],
      histograms: { duration: duration[at], tokens: tokens[at], cost: cost[at], score: score[at] },
      latestRuns: await store.summarize(Array.from(runs, ({ record }) => record)),
    };
  }));
  const [a, b] = groups;
  return { experiments, tests: b ? testChanges(a, b, TEST_CHANGES) : null };
}
