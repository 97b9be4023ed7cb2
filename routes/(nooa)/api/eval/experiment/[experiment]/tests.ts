import type { Handlers } from "../../../../../../server/http/route.ts";
import { readTests, testsResponse } from "../../../../../../server/nooa/evaluations.ts";

export const handler: Handlers = {
  GET: async (ctx) => testsResponse(await readTests(ctx)),
};
