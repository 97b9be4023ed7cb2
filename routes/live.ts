import { eventStream } from "../server/http/event_stream.ts";
import type { Handlers } from "../server/http/route.ts";
import { listResults } from "../server/viewer/list_results.ts";

export const handler: Handlers = {
  GET: (ctx) =>
    eventStream(ctx, async () => [{ name: "traces", data: await listResults(ctx, Infinity) }]),
};
