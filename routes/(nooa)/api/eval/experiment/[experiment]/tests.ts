import { exactJson } from "../../../../../../server/explorer/params.ts";
import type { Handlers } from "../../../../../../server/http/route.ts";
import { readTests } from "../../../../../../server/nooa/evaluations.ts";

export const handler: Handlers = {
  GET: async (ctx) => exactJson({ tests: await readTests(ctx) }),
};
