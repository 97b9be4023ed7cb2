import type { VNode } from "preact";
import { Comparison } from "../components/experiments/comparison.tsx";
import { Overview } from "../components/experiments/overview.tsx";
import { RunTable } from "../components/experiments/run_table.tsx";
import type { RunChoice } from "../model/experiments/list_runs.ts";
import type { ExperimentComparison, ExperimentList, RunList } from "../model/experiments/views.ts";
import { integerParam } from "../server/http/params.ts";
import type { Handlers, PageProps } from "../server/http/route.ts";
import {
  chosenNames,
  chosenRuns,
  compareExperiments,
  findRuns,
  listExperiments,
} from "../server/search/experiments.ts";

const PAGE_ROWS = 50;

type Data =
  & { title: string }
  & (
    | { list: ExperimentList; offset: number }
    | { chosen: ExperimentComparison; names: string[] }
    | { choice: RunChoice; found: RunList }
  );

export const handler: Handlers<Data> = {
  async GET({ url, state: { store } }) {
    const choice = chosenRuns(url);
    if (choice) {
      const found = await findRuns(store, choice);
      return { data: { title: `Runs of ${choice.name}`, choice, found } };
    }
    const wanted = chosenNames(url);
    if (wanted.length > 0) {
      const { comparison: chosen, choices: names } = await compareExperiments(store, wanted);
      return { data: { title: wanted.join(" and "), chosen, names } };
    }
    const offset = integerParam(url, "offset", { fallback: 0, min: 0, max: 1e9 });
    const list = await listExperiments(store, { offset, limit: PAGE_ROWS });
    return { data: { title: "Experiments", list, offset } };
  },
};

export default function ExperimentsPage({ data }: PageProps<Data>): VNode {
  return (
    <main id="main" class="experiments-page">
      {"list" in data
        ? <Overview {...data.list} offset={data.offset} pageRows={PAGE_ROWS} />
        : "choice" in data
        ? <RunTable choice={data.choice} {...data.found} />
        : <Comparison {...data.chosen} names={data.names} />}
    </main>
  );
}
