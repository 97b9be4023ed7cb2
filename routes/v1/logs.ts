import type { Handlers } from "../../server/http/route.ts";
import { receiveLogs } from "../../server/ingest/receiver.ts";

export const handler: Handlers = {
  POST: ({ req, state }) => receiveLogs(req, state),
};
