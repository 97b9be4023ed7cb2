import { seeOther } from "../server/http/redirect.ts";
import type { Handlers } from "../server/http/route.ts";

export const handler: Handlers = {
  POST: ({ req, state }) => seeOther("/sign-in", { "set-cookie": state.access.signOutCookie(req) }),
};
