import { JSON_TYPE } from "./server.ts";

/** The text with which a server's MCP tool answers. */
export async function callTool(url: string, name: string, args: object, token?: string) {
  const response = await fetch(`${url}/mcp`, {
    method: "POST",
    headers: {
      ...JSON_TYPE,
      accept: "application/json, text/event-stream",
      ...token && { authorization: `Bearer ${token}` },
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
