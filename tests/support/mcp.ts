import { bearer } from "./http.ts";
import { JSON_TYPE } from "./server.ts";

/** Calls one of a server's MCP tools, and returns the text of its answer. */
export async function callTool(url: string, name: string, args: object, token?: string) {
  const response = await fetch(`${url}/mcp`, {
    method: "POST",
    headers: {
      ...JSON_TYPE,
      accept: "application/json, text/event-stream",
      ...token && bearer(token),
    },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name, arguments: args },
    }),
  });
  const { result } = await response.json();
  return result.content[0].text as string;
}
