import type { Handlers } from "../../../server/http/route.ts";

/** What has been answered is already readable. This also waits for the spans being committed. */
export const handler: Handlers = {
  async POST({ state }) {
    await state.store.settled();
    return Response.json({ synced: true });
  },
};
