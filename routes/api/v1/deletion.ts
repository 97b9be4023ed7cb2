import { previewDeletion } from "../../../server/deletion.ts";
import { requireFullAccess } from "../../../server/http/guards.ts";
import type { Handlers } from "../../../server/http/route.ts";

export const handler: Handlers = {
  /** This needs full access, because a preview writes the ids that it counted to the store. */
  async GET({ url, state }) {
    requireFullAccess({ state });
    return Response.json(await previewDeletion(state.store, url));
  },
};
