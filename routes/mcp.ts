import type { Ask } from "../model/explorer/replies.ts";
import { printable } from "../model/text/printable.ts";
import { askStore } from "../server/explorer/answers.ts";
import type { Handlers } from "../server/http/route.ts";
import { answerMcp } from "../server/mcp/mcp_handler.ts";
import { createMcpServer } from "../server/mcp/mcp_server.ts";

export const handler: Handlers = {
  POST({ req, state }) {
    const ask: Ask = (question, args) => askStore(state.store)(question, args, req.signal);
    return answerMcp(req, () => createMcpServer(ask, printable));
  },
};
