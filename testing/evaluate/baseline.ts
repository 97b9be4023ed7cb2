import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { type CaseOutcome, changeOf, PairedDifferences } from "../../model/experiments/attempts.ts";
import type { CaseRow } from "../../model/experiments/cases.ts";
import { intervalText, signed } from "../../model/experiments/wording.ts";
import { counted } from "../../model/text/format.ts";
import { asRecord, isRecord, parseJson } from "../../model/text/json.ts";
import { readEnv } from "../../tracing/env.ts";
import { describeError } from "../../tracing/warn.ts";
import { getFromServer } from "../rerun/source.ts";
import { pathOf } from "./data.ts";
import type { EvaluateOptions } from "./options.ts";
import { type BaselineComparison, type CaseResult, outcomesOf } from "./result.ts";

const CASES_A_REQUEST = 5000;

export interface Baseline {
  name: string;
  outcomes: Map<string, CaseOutcome>;
}

/**
 * Returns null if there is no baseline, or if its file is missing and this run is to save that
 * file.
 *
 * @param viewer Gives the address of the viewer that the traces go to.
 */
export async function readBaseline(
  { baseline, save }: EvaluateOptions,
  viewer: () => string | undefined,
): Promise<Baseline | null> {
  if (baseline === undefined || baseline === null) return null;
  const isNamed = typeof baseline === "string" || baseline instanceof URL;
  const name = isNamed ? pathOf(baseline) : String(baseline.name);
  try {
    if (!isNamed) return fromResult(baseline);
    if (typeof baseline === "string" && !/\.json$/i.test(name)) {
      return await fromServer(name, viewer);
    }
    if (existsSync(name)) return fromResult(parseJson((await readFile(name, "utf8")).trim()));
    if (save && resolve(pathOf(save)) === resolve(name)) return null;
    throw new Error("there is no such file");
  } catch (cause) {
    const reason = describeError(cause).message.replace(/\.$/, "");
    throw new Error(`Cannot read the baseline ${name}: ${reason}.`, { cause });
  }
}

function fromResult(result: unknown): Baseline {
  const { name, cases } = asRecord(result);
  const isResult = (item: unknown): item is CaseResult =>
    isRecord(item) && typeof item.id === "string" &&
    [item.scores, item.verdicts, item.scorerErrors].every(isRecord);
  if (!Array.isArray(cases) || !cases.every(isResult)) {
    throw new Error("it is not a result of evaluate()");
  }
  return { name: String(name), outcomes: outcomesOf(cases) };
}

async function fromServer(name: string, viewer: () => string | undefined): Promise<Baseline> {
  const server = readEnv("NODEARTIFACT_SERVER")?.replace(/\/+$/, "") ?? viewer();
  if (!server) {
    throw new Error(
      "an experiment is read from a server, and there is none. Set NODEARTIFACT_SERVER, or name a saved .json file",
    );
  }
  const outcomes = new Map<string, CaseOutcome>();
  for (let cursor: string | null = ""; cursor !== null;) {
    const query = new URLSearchParams({ a: name, cases: "", limit: `${CASES_A_REQUEST}`, cursor });
    const page: { rows: CaseRow[]; cursor: string | null } =
      await (await getFromServer(server, `/api/v1/experiments?${query}`)).json();
    for (const { id, sides: [outcome] } of page.rows) outcomes.set(id, outcome!);
    cursor = page.cursor;
  }
  return { name, outcomes };
}

export function compareWith(
  baseline: Baseline,
  outcomes: ReadonlyMap<string, CaseOutcome>,
  failOn: EvaluateOptions["failOn"],
): BaselineComparison {
  const paired = new PairedDifferences();
  const ids = { broken: [], fixed: [], unscored: [], added: [], changed: [], same: [] } as Record<
    string,
    string[]
  >;
  let throwing = 0;
  for (const [id, now] of outcomes) {
    const before = baseline.outcomes.get(id);
    ids[before ? changeOf(before, now) : "added"].push(id);
    if (before) paired.add(before, now);
    if (before?.failures === 0 && now.failures === now.attempts) throwing++;
  }
  const { broken, fixed, unscored, added } = ids;
  const differences = paired.describe();
  const regressions = [
    // A case that throws has no score, so no interval would show it.
    failOn === "worse"
      ? throwing > 0 && `the task now throws on ${counted(throwing, "case")}`
      : broken.length > 0 && `${counted(broken.length, "case")} broke`,
    unscored.length > 0 && `${counted(unscored.length, "case")} could not be scored`,
    ...differences.filter(({ verdict }) => verdict === "worse")
      .map((worse) =>
        `${worse.name} changed by ${signed(worse.difference)} (${intervalText(worse)})`
      ),
  ].filter((reason) => reason !== false);
  return {
    name: baseline.name,
    shared: outcomes.size - added.length,
    broken,
    fixed,
    unscored,
    added,
    removed: [...baseline.outcomes.keys()].filter((id) => !outcomes.has(id)),
    differences,
    regressions,
  };
}
