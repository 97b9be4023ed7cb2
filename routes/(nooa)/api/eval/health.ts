import type { Handlers } from "../../../../server/http/route.ts";

/**
 * NOOA turns tracing off if this probe takes two seconds, so the answer does not wait for the
 * store.
 */
export const handler: Handlers = {
  GET: () => Response.json({ status: "healthy" }),
};
