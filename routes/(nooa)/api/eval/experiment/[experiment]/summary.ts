import type { Handlers } from "../../../../../../server/http/route.ts";
import { readTests, summarizeTests } from "../../../../../../server/nooa/evaluations.ts";

export const handler: Handlers = {
  GET: async (ctx) => Response.json(summarizeTests(await readTests(ctx))),
};
