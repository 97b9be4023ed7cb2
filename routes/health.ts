import type { Handlers } from "../server/http/route.ts";

export const handler: Handlers = {
  GET: () => new Response("ok"),
};
