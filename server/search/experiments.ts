import pLimit from "p-limit";
import {
  type CasePlace,
  CaseReader,
  type CaseTable,
  testChanges,
} from "../../model/experiments/cases.ts";
import { judgeChanges } from "../../model/experiments/changes.ts";
import type { Experiment } from "../../model/experiments/experiment.ts";
import { histograms } from "../../model/experiments/histogram.ts";
import { listRuns, type RunChoice } from "../../model/experiments/list_runs.ts";
import { MEASURES, RUN_MEASURES } from "../../model/experiments/measures.ts";
import {
  experimentNames,
  type Pass,
  type Reader,
  readExperiments,
} from "../../model/experiments/read_experiments.ts";
import type { Run } from "../../model/experiments/runs.ts";
import { type Tally, tallyExperiments } from "../../model/experiments/tally.ts";
import type {
  Cases,
  ExperimentComparison,
  ExperimentList,
  RunList,
  RunSummary,
} from "../../model/experiments/views.ts";
import { clip } from "../../model/text/format.ts";
import { addUpRuns, type Summary } from "../../model/trace/summary.ts";
import { HttpError } from "../http/route.ts";
import type { Store } from "../store/store.ts";
import { forEachListing } from "./listings.ts";

/** How many of the latest experiments a page offers to compare. */
const CHOICES = 200;
const RUNS_ON_A_PAGE = 100;
export const CASES_ON_A_PAGE = 50;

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
    // A run whose sender has died stops by the clock, with no change to the store.
    const minute = Math.floor(Date.now() / 60_000);
    const question = JSON.stringify([await store.getVersion(), minute, asked]);
    const last = lastAnswers.get(store);
    if (last?.question === question) return last.answer as Answer;
    const answer = await work((...how) => forEachListing(store, ...how));
    lastAnswers.set(store, { question, answer });
    return answer;
  });
}

async function summariesById(store: Store, ids: string[]): Promise<Map<string, Summary>> {
  const summaries = await store.summarize(await store.getRecords(ids));
  return new Map(summaries.map((summary) => [summary.traceId, summary]));
}

/** Read anew each time, for the duration of a run in progress grows while the store stays the same. */
async function summarizeRuns(store: Store, runs: readonly Run[]): Promise<RunSummary[]> {
  const ids = runs.flatMap(({ traceId, pauses = [] }) => [...pauses, traceId]);
  const summaries = await summariesById(store, ids);
  return runs.flatMap(({ traceId, pauses = [] }) => {
    const parts = [...pauses, traceId].flatMap((id) => summaries.get(id) ?? []);
    if (parts.length === 0) return [];
    const [{ input, startTime }] = parts;
    return { ...parts.at(-1)!, ...addUpRuns(parts), input, startTime, pauses };
  });
}

/** The figures of each tally, with the span at which each of its errors happened last. */
async function describe(store: Store, tallies: readonly Tally[]): Promise<Experiment[]> {
  const experiments = tallies.map((tally) => tally.describe());
  const errors = experiments.flatMap(({ errors }) => errors);
  const failed = await summariesById(store, errors.map(({ traceId }) => traceId));
  for (const error of errors) error.spanId = failed.get(error.traceId)?.errorSpanId ?? null;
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
    const tallies = names.length > 0
      ? await tallyExperiments(pass, names, { measures: ["duration"] })
      : [];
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
): Promise<{ comparison: ExperimentComparison; cases: Cases; choices: string[] }> {
  const { experiments, cases, choices, ...rest } = await answerOnce(store, names, async (pass) => {
    const reader = new CaseReader(names.length, CASES_ON_A_PAGE);
    const tallies = await tallyExperiments(pass, names, { others: [reader] });
    const missing = names.find((name, at) => tallies[at]?.name !== name);
    if (missing) throw noSuchExperiment(missing);
    const [duration, tokens, cost, score] = (["duration", "tokens", "cost", "score"] as const)
      .map((name) => histograms(tallies.map(({ spreads }) => spreads[name]), MEASURES[name]));
    const experiments = (await describe(store, tallies)).map((figures, at) => ({
      ...figures,
      histograms: { duration: duration[at], tokens: tokens[at], cost: cost[at], score: score[at] },
      latestRuns: tallies[at].latestRuns.items,
    }));
    const [a, b] = tallies;
    const table = reader.describe();
    return {
      experiments,
      changes: b ? judgeChanges(a, b, table) : null,
      tests: b ? testChanges(table) : null,
      cases: withCursor(table),
      choices: (await experimentNames(pass)).slice(0, CHOICES),
    };
  });
  const detailed = await Promise.all(experiments.map(async (experiment) => ({
    ...experiment,
    latestRuns: await summarizeRuns(store, experiment.latestRuns),
  })));
  return { comparison: { experiments: detailed, ...rest }, cases, choices };
}

function noSuchExperiment(name: string): HttpError {
  return new HttpError(404, `There is no experiment "${clip(name)}".`);
}

function withCursor({ next, ...table }: CaseTable): Cases {
  return { ...table, cursor: next && `${next.rank}-${next.id}` };
}

/**
 * A page of the cases of one or two experiments.
 *
 * @throws {HttpError} 400 for a bad cursor, and 404 if no trace has one of the names.
 */
export function findCases(
  store: Store,
  names: readonly string[],
  { cursor, limit }: { cursor: string | null; limit: number },
): Promise<Cases> {
  if (names.length === 0) throw new HttpError(400, "Name an experiment with a.");
  let after: CasePlace | undefined;
  if (cursor) {
    const [, rank, id] = /^(\d)-(.*)$/s.exec(cursor) ?? [];
    if (!rank) throw new HttpError(400, "The cursor is not one that a page of cases gave.");
    after = { rank: Number(rank), id };
  }
  return answerOnce(store, { names, cursor, limit }, async (pass) => {
    const reader = new CaseReader(names.length, limit, after);
    const missing = new Set(names);
    const seen: Reader = { isDone: true, add: (_, at) => missing.delete(names[at]), endPass() {} };
    await readExperiments(pass, names, [reader, seen]);
    for (const name of missing) throw noSuchExperiment(name);
    return withCursor(reader.describe());
  });
}

/**
 * The runs that a request asks for with `runs`, `measure`, `from`, `to` and `cursor`, if any.
 *
 * @throws {HttpError} 400 if they cannot be understood.
 */
export function chosenRuns({ searchParams: query }: URL): RunChoice | undefined {
  const name = query.get("runs");
  if (!name) return undefined;
  const choice: RunChoice = { name };
  if (query.has("measure")) {
    const measure = RUN_MEASURES.find((known) => known === query.get("measure"));
    const [from, to] = ["from", "to"].map((edge) => Number(query.get(edge) || NaN));
    if (!measure || !(from < to)) {
      const measures = RUN_MEASURES.join(", ");
      throw new HttpError(400, `measure must be one of ${measures}, with numbers from and to.`);
    }
    choice.within = { measure, from, to };
  }
  if (query.has("cursor")) {
    const [, startMs, traceId] = /^(\d{1,16})-([\da-f]{32})$/.exec(query.get("cursor")!) ?? [];
    if (!traceId) throw new HttpError(400, "The cursor is not one that a page of runs gave.");
    choice.after = { startMs: Number(startMs), traceId };
  }
  return choice;
}

/** A page of an experiment's runs, newest first. */
export async function findRuns(store: Store, choice: RunChoice): Promise<RunList> {
  const { runs, total, older } = await answerOnce(
    store,
    choice,
    (pass) => listRuns(pass, choice, RUNS_ON_A_PAGE),
  );
  const cursor = older > 0 ? `${runs.at(-1)!.startMs}-${runs.at(-1)!.traceId}` : null;
  return { runs: await summarizeRuns(store, runs), total, cursor };
}
