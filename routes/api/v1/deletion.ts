import { previewDeletion } from "../../../server/deletion.ts";
import type { Handlers } from "../../../server/http/route.ts";

export const handler: Handlers = {
  GET: async ({ url, state }) => Response.json(await previewDeletion(state.store, url)),
};
