import { MAX_LIMIT } from "../../../model/explorer/questions.ts";
import { integerParam } from "../../../server/http/params.ts";
import type { Handlers } from "../../../server/http/route.ts";
import {
  chosenNames,
  chosenRuns,
  compareExperiments,
  findCases,
  findRuns,
  listExperiments,
} from "../../../server/search/experiments.ts";

const MAX_CASES = 5000;

export const handler: Handlers = {
  async GET({ url, state: { store } }) {
    const choice = chosenRuns(url);
    if (choice) return Response.json(await findRuns(store, choice));
    const names = chosenNames(url);
    if (url.searchParams.has("cases")) {
      const limit = integerParam(url, "limit", { fallback: 100, min: 1, max: MAX_CASES });
      const cursor = url.searchParams.get("cursor");
      return Response.json(await findCases(store, names, { cursor, limit }));
    }
    if (names.length > 0) return Response.json((await compareExperiments(store, names)).comparison);
    return Response.json(
      await listExperiments(store, {
        offset: integerParam(url, "offset", { fallback: 0, min: 0, max: 1e9 }),
        limit: integerParam(url, "limit", { fallback: 100, min: 1, max: MAX_LIMIT }),
      }),
    );
  },
};
