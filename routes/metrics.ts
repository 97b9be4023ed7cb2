import type { Handlers } from "../server/http/route.ts";

/** The server's own figures, for Prometheus. */
export const handler: Handlers = {
  GET: ({ state }) => state.metrics.respond(),
};
