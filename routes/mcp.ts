// @ts-types="@modelcontextprotocol/sdk/server/webStandardStreamableHttp"
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { printable } from "../model/text/printable.ts";
import { askStore } from "../server/explorer/answers.ts";
import type { Handlers } from "../server/http/route.ts";
import { createMcpServer } from "../server/mcp/mcp_server.ts";

export const handler: Handlers = {
  /** There are no sessions, so any instance can answer any request. */
  async POST({ req, state }) {
    const ask = askStore(state.store);
    const server = createMcpServer((question, args) => ask(question, args, req.signal), printable);
    const transport = new WebStandardStreamableHTTPServerTransport({
      enableJsonResponse: true,
      maxRequestBodySize: 64 * 1024,
    });
    await server.connect(transport);
    try {
      return await transport.handleRequest(req);
    } finally {
      await server.close();
    }
  },
};
