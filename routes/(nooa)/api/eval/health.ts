import type { Handlers } from "../../../../server/http/route.ts";

/** A process whose probe takes two seconds traces nothing, so this does not touch the store. */
export const handler: Handlers = {
  GET: () => Response.json({ status: "healthy" }),
};
