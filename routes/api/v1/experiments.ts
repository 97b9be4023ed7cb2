import { MAX_LIMIT } from "../../../model/explorer/questions.ts";
import { integerParam } from "../../../server/http/params.ts";
import type { Handlers } from "../../../server/http/route.ts";
import {
  chosenNames,
  chosenRuns,
  compareExperiments,
  findRuns,
  listExperiments,
} from "../../../server/search/experiments.ts";

export const handler: Handlers = {
  async GET({ url, state: { store } }) {
    const choice = chosenRuns(url);
    if (choice) return Response.json(await findRuns(store, choice));
    const names = chosenNames(url);
    if (names.length > 0) return Response.json((await compareExperiments(store, names)).comparison);
    return Response.json(
      await listExperiments(store, {
        offset: integerParam(url, "offset", { fallback: 0, min: 0, max: 1e9 }),
        limit: integerParam(url, "limit", { fallback: 100, min: 1, max: MAX_LIMIT }),
      }),
    );
  },
};
