import { receiveFile } from "../../../server/files/receive_file.ts";
import type { Handlers } from "../../../server/http/route.ts";

export const handler: Handlers = {
  async POST({ req, url, state }) {
    const name = url.searchParams.get("name") || "upload";
    const report = await receiveFile(req, state.store, name);
    state.metrics.countTaken("spans", { accepted: report.spans });
    return Response.json(report);
  },
};
