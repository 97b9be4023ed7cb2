import type { Handlers } from "../../../server/http/route.ts";
import { receiveSpans } from "../../../server/ingest/receiver.ts";

/**
 * Takes spans that have started and not ended. Each is replaced when its finished version arrives.
 */
export const handler: Handlers = {
  POST: ({ req, state }) => receiveSpans(req, state, { open: true }),
};
