import type { Handlers } from "../../../server/http/route.ts";
import { receiveSpans } from "../../../server/ingest/receiver.ts";

/** Spans that have started and not ended. Each is replaced when it arrives finished. */
export const handler: Handlers = {
  POST: ({ req, state }) => receiveSpans(req, state, { open: true }),
};
