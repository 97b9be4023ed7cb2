import pLimit from "p-limit";
import type { Experiment } from "../../model/experiments/experiment.ts";
import { histograms } from "../../model/experiments/histogram.ts";
import { MEASURES } from "../../model/experiments/measures.ts";
import type { Tally } from "../../model/experiments/tally.ts";
import {
  experimentNames,
  type Pass,
  tallyExperiments,
} from "../../model/experiments/tally_experiments.ts";
import { TestTally } from "../../model/experiments/test_changes.ts";
import type { ExperimentComparison, ExperimentList } from "../../model/experiments/views.ts";
import { clip } from "../../model/text/format.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { HttpError } from "../http/route.ts";
import type { Store } from "../store/store.ts";
import { forEachListing } from "./listings.ts";

/** How many of the latest experiments a page offers to compare. */
const CHOICES = 200;

const lastAnswers = new WeakMap<Store, { question: string; answer: unknown }>();
/** Tallies hold a few numbers for each trace, so requests take turns. */
const inTurn = pLimit(1);

/** Gives the store's last answer again, if neither the question nor the store has changed. */
function answerOnce<Answer>(
  store: Store,
  asked: unknown,
  work: (pass: Pass) => Promise<Answer>,
): Promise<Answer> {
  return inTurn(async () => {
    const question = JSON.stringify([await store.getVersion(), asked]);
    const last = lastAnswers.get(store);
    if (last?.question === question) return last.answer as Answer;
    const answer = await work((visit) => forEachListing(store, visit));
    lastAnswers.set(store, { question, answer });
    return answer;
  });
}

async function summariesOf(
  store: Store,
  traces: readonly { traceId: string }[],
): Promise<Summary[]> {
  return await store.summarize(await store.getRecords(traces.map(({ traceId }) => traceId)));
}

/** The figures of each tally, with the span at which each of its errors happened last. */
async function describe(store: Store, tallies: readonly Tally[]): Promise<Experiment[]> {
  const experiments = tallies.map((tally) => tally.describe());
  const errors = experiments.flatMap(({ errors }) => errors);
  const failed = await summariesOf(store, errors);
  const spanIds = new Map(failed.map(({ traceId, errorSpanId }) => [traceId, errorSpanId]));
  for (const error of errors) error.spanId = spanIds.get(error.traceId) ?? null;
  return experiments;
}

/** Some of the experiments, the one with the newest trace first. */
export function listExperiments(
  store: Store,
  { offset, limit }: { offset: number; limit: number },
): Promise<ExperimentList> {
  return answerOnce(store, { offset, limit }, async (pass) => {
    const all = await experimentNames(pass);
    const names = all.slice(offset, offset + limit);
    const tallies = names.length > 0 ? await tallyExperiments(pass, names) : [];
    const durations = histograms(tallies.map(({ spreads }) => spreads.duration), MEASURES.duration);
    const experiments = await describe(store, tallies);
    return {
      experiments: experiments.map((figures, at) => ({ ...figures, durations: durations[at] })),
      total: all.length,
    };
  });
}

/** The experiments that a request's `a` and `b` name. */
export function chosenNames({ searchParams }: URL): string[] {
  return [...new Set(["a", "b"].flatMap((side) => searchParams.get(side) || []))];
}

/**
 * One experiment in full, or two side by side, and the names of the latest ones.
 *
 * @throws {HttpError} 404 if no trace has one of the names.
 */
export async function compareExperiments(
  store: Store,
  names: readonly string[],
): Promise<{ comparison: ExperimentComparison; choices: string[] }> {
  const { experiments, tests, choices } = await answerOnce(store, names, async (pass) => {
    const tests = names.length > 1 ? new TestTally() : undefined;
    const tallies = await tallyExperiments(pass, names, tests);
    const missing = names.find((name, at) => tallies[at]?.name !== name);
    if (missing) throw new HttpError(404, `There is no experiment "${clip(missing)}".`);
    const [duration, tokens, cost, score] = (["duration", "tokens", "cost", "score"] as const)
      .map((name) => histograms(tallies.map(({ spreads }) => spreads[name]), MEASURES[name]));
    const experiments = (await describe(store, tallies)).map((figures, at) => ({
      ...figures,
      histograms: { duration: duration[at], tokens: tokens[at], cost: cost[at], score: score[at] },
      latestRuns: tallies[at].latestRuns.items,
    }));
    const choices = (await experimentNames(pass)).slice(0, CHOICES);
    return { experiments, tests: tests?.describe() ?? null, choices };
  });
  // The duration of a run in progress grows while the store stays the same.
  const detailed = await Promise.all(experiments.map(async (experiment) => ({
    ...experiment,
    latestRuns: await summariesOf(store, experiment.latestRuns),
  })));
  return { comparison: { experiments: detailed, tests }, choices };
}
