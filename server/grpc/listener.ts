import { once } from "node:events";
import { createServer, type ServerHttp2Session } from "node:http2";
import type { AddressInfo } from "node:net";
import { hostName } from "../http/hosts.ts";
import type { Listener } from "../http/listener.ts";
import { answerCall, type Post } from "./call.ts";

/**
 * A call may send this far ahead of the receiver, outside its memory budget. HTTP/2's own 64 KiB
 * would hold a sender that is 50 ms away to 1.3 MB a second.
 */
const CALL_WINDOW_BYTES = 256 * 1024;
const CONNECTION_WINDOW_BYTES = 16 * CALL_WINDOW_BYTES;
/** On one connection. A client queues the rest. */
const CALLS_AT_ONCE = 100;

/**
 * Takes OTLP/gRPC, without TLS.
 *
 * @throws with a one-line message if the address cannot be used.
 */
export async function listenForGrpc(
  host: string,
  port: number,
  post: Post,
  warn: (line: string) => void,
): Promise<Listener> {
  const server = createServer({
    settings: { initialWindowSize: CALL_WINDOW_BYTES, maxConcurrentStreams: CALLS_AT_ONCE },
  });
  const sessions = new Set<ServerHttp2Session>();
  const calls = new Set<Promise<unknown>>();

  server.on("session", (session) => {
    sessions.add(session);
    session.once("close", () => sessions.delete(session));
    session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
  });
  server.on("sessionError", (error) => {
    if (!/magic/i.test(error.message)) return;
    warn(
      "A sender spoke TLS or HTTP/1 to the gRPC port. Start its endpoint with http://, " +
        "and use the HTTP port for OTLP/HTTP.",
    );
  });
  server.on("stream", (stream, headers) => {
    // A call that is cut off has nobody to tell.
    stream.on("error", () => {});
    const closed = new Promise((resolve) => stream.once("close", resolve));
    const answered = answerCall(stream, headers, post).catch((error) => {
      console.error(error);
      stream.destroy(error);
    });
    const call = Promise.all([closed, answered]);
    calls.add(call);
    call.then(() => calls.delete(call));
  });

  try {
    await once(server.listen(port, host.replace(/^\[|\]$/g, "")), "listening");
  } catch (cause) {
    const { code, message } = cause as Error & { code?: string };
    const reason = code === "EADDRINUSE" ? "the port is in use" : message;
    throw new Error(`Cannot listen on ${hostName(host)}:${port}: ${reason}`, { cause });
  }
  // Such as having no file descriptor for a connection, which must not end the process.
  server.on("error", (error) => console.error(error));
  return {
    port: (server.address() as AddressInfo).port,
    async drain(): Promise<void> {
      server.close();
      // GOAWAY tells a sender which calls are under way, and it sends the others again.
      for (const session of sessions) session.close();
      await Promise.all(calls);
    },
  };
}
