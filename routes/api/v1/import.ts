import { receiveFile } from "../../../server/files/receive_file.ts";
import type { Handlers } from "../../../server/http/route.ts";

export const handler: Handlers = {
  async POST({ req, url, state }) {
    const name = url.searchParams.get("name") || "upload";
    return Response.json(await receiveFile(req, state.store, name));
  },
};
