import type { Handlers } from "../../server/http/route.ts";
import { discardExport } from "../../server/ingest/receiver.ts";

export const handler: Handlers = {
  POST: ({ req }) => discardExport(req),
};
