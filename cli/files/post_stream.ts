import http from "node:http";
import https from "node:https";
import process from "node:process";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { ServerError, tokenHeader } from "../shared/client.ts";

/**
 * Posts a stream of a known size, and gives the JSON answer.
 *
 * `fetch` sends every stream with chunked encoding, which Deno's server reads ahead of its handler
 * without limit and in quadratic time. With a Content-Length, it holds the sender back.
 *
 * @throws {ServerError} if the server answers, and not with success.
 */
export async function postStream(
  url: string,
  headers: Record<string, string>,
  { chunks, size }: { chunks: AsyncIterable<Uint8Array>; size: number },
): Promise<unknown> {
  const { Agent, request } = url.startsWith("https:") ? https : http;
  const sending = request(url, {
    method: "POST",
    headers: { ...headers, ...tokenHeader(), "content-length": size },
    // As `fetch` does, follow HTTPS_PROXY and NO_PROXY.
    agent: new Agent({ proxyEnv: process.env } as http.AgentOptions),
  });
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      sending.on("response", resolve).on("error", reject);
      pipeline(chunks, sending).catch(reject);
    });
    const status = response.statusCode!;
    if (status === 200) return await json(response);
    const answer = await json(response).catch(() => null) as { message?: string } | null;
    throw new ServerError(status, answer?.message ?? `The server answered ${status}.`);
  } finally {
    sending.destroy();
  }
}
