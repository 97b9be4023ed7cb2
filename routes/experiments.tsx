import type { VNode } from "preact";
import { CasesPage, Comparison } from "../components/experiments/comparison.tsx";
import { Overview } from "../components/experiments/overview.tsx";
import { RunTable } from "../components/experiments/run_table.tsx";
import type { RunChoice } from "../model/experiments/list_runs.ts";
import type {
  Cases,
  ExperimentComparison,
  ExperimentList,
  RunList,
  ShownCases,
} from "../model/experiments/views.ts";
import { integerParam } from "../server/http/params.ts";
import type { Handlers, PageProps } from "../server/http/route.ts";
import { showCases } from "../server/search/case_details.ts";
import {
  CASES_ON_A_PAGE,
  chosenNames,
  chosenRuns,
  compareExperiments,
  findCases,
  findRuns,
  listExperiments,
} from "../server/search/experiments.ts";

const PAGE_ROWS = 50;
const FIRST_CASES = 12;

type Data =
  | { list: ExperimentList; offset: number }
  | { chosen: ExperimentComparison; cases: ShownCases; names: string[] }
  | { wanted: string[]; cases: ShownCases }
  | { choice: RunChoice; found: RunList };

export const handler: Handlers<Data> = {
  async GET({ url, state }) {
    const { store } = state;
    const choice = chosenRuns(url);
    if (choice) {
      const found = await findRuns(store, choice);
      state.title = `Runs of ${choice.name}`;
      return { data: { choice, found } };
    }
    const wanted = chosenNames(url);
    const title = wanted.join(" and ");
    const shown = async (cases: Cases): Promise<ShownCases> => ({
      ...cases,
      rows: await showCases(store, cases.rows),
    });
    if (url.searchParams.has("cases")) {
      const cursor = url.searchParams.get("cursor");
      const cases = await findCases(store, wanted, { cursor, limit: CASES_ON_A_PAGE });
      state.title = `Cases of ${title}`;
      return { data: { wanted, cases: await shown(cases) } };
    }
    if (wanted.length > 0) {
      const { comparison: chosen, cases, choices: names } = await compareExperiments(store, wanted);
      // The charts follow the table, so it is short here, and all of it is one click away.
      const rows = cases.rows.slice(0, FIRST_CASES);
      const first = await shown({ ...cases, rows, cursor: cases.total > rows.length ? "" : null });
      state.title = title;
      return { data: { chosen, cases: first, names } };
    }
    const offset = integerParam(url, "offset", { fallback: 0, min: 0, max: 1e9 });
    const list = await listExperiments(store, { offset, limit: PAGE_ROWS });
    state.title = "Experiments";
    return { data: { list, offset } };
  },
};

export default function ExperimentsPage({ data }: PageProps<Data>): VNode {
  return (
    <main id="main" class="experiments-page">
      {"list" in data
        ? <Overview {...data.list} offset={data.offset} pageRows={PAGE_ROWS} />
        : "choice" in data
        ? <RunTable choice={data.choice} {...data.found} />
        : "wanted" in data
        ? <CasesPage names={data.wanted} cases={data.cases} />
        : <Comparison {...data.chosen} cases={data.cases} names={data.names} />}
    </main>
  );
}
