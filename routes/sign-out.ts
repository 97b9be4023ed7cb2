import { seeOther } from "../server/http/redirect.ts";
import type { Handlers } from "../server/http/route.ts";

export const handler: Handlers = {
  POST: async ({ req, state: { access, store } }) =>
    seeOther("/sign-in", await access.signOut(req, store)),
};
