import type { Handlers } from "../../../server/http/route.ts";
import { receiveSpans } from "../../../server/ingest/receiver.ts";

export const handler: Handlers = {
  POST: ({ req, state }) => receiveSpans(req, state),
};
