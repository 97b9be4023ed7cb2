import { streamSnapshot } from "../../../server/backup.ts";
import type { Handlers } from "../../../server/http/route.ts";

export const handler: Handlers = {
  async POST({ req, state: { store, stopping } }) {
    return new Response(await streamSnapshot(store, AbortSignal.any([req.signal, stopping])), {
      headers: { "content-type": "application/vnd.sqlite3", "cache-control": "no-store" },
    });
  },
};
