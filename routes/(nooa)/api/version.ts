import type { Handlers } from "../../../server/http/route.ts";

/** NOOA's commands only ask whether this answers. */
export const handler: Handlers = {
  GET: () => Response.json({ name: "nodeartifact" }),
};
