import type { Handlers } from "../../../server/http/route.ts";

/**
 * Acknowledged spans are readable already, so this only has to wait for the commits in progress.
 */
export const handler: Handlers = {
  async POST({ state }) {
    await state.store.settled();
    return Response.json({ synced: true });
  },
};
