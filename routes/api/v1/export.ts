import { exportTraces } from "../../../server/files/export_traces.ts";
import type { Handlers } from "../../../server/http/route.ts";
import { selectTraces } from "../../../server/select_traces.ts";

export const handler: Handlers = {
  async GET({ req, url, state: { store, stopping } }) {
    const { records, fileName } = await selectTraces(store, url.searchParams, req.signal);
    return new Response(exportTraces(store, records, { signal: stopping }), {
      headers: {
        "content-type": "application/x-ndjson",
        "content-disposition": `attachment; filename="${fileName}"`,
        "cache-control": "no-store",
      },
    });
  },
};
