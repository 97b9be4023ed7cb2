import {
  createMcpHandler,
  isLegacyRequest,
  type McpServer,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";

const LIMITS = { maxRequestBodySize: 64 * 1024 };

/**
 * Answers one request of MCP's streamable HTTP, in the protocol version that it uses. There are no
 * sessions, so any instance can answer any request.
 */
export async function answerMcp(req: Request, create: () => McpServer): Promise<Response> {
  if (!await isLegacyRequest(req, undefined, LIMITS)) {
    // The tools never change, so a subscription would hold a connection open for nothing.
    const options = { ...LIMITS, legacy: "reject", maxSubscriptions: 0 } as const;
    return await createMcpHandler(create, options).fetch(req);
  }
  // The SDK's own handler for the versions before 2026 would answer with an event stream.
  const transport = new WebStandardStreamableHTTPServerTransport({
    ...LIMITS,
    enableJsonResponse: true,
  });
  const server = create();
  await server.connect(transport);
  try {
    return await transport.handleRequest(req);
  } finally {
    await server.close();
  }
}
