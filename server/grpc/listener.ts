import { setTimeout as delay } from "node:timers/promises";
import { cannotListen, type Listener } from "../http/listener.ts";
import { answerCall, type Post } from "./call.ts";
import { Connection } from "./http2/connection.ts";

const ACCEPT_AGAIN_MS = 1000;

/**
 * Takes OTLP/gRPC, without TLS.
 *
 * @throws with a one-line message if the address cannot be used.
 */
export function listenForGrpc(
  hostname: string,
  port: number,
  post: Post,
  onOtherProtocol: () => void,
): Listener {
  let listener: Deno.TcpListener;
  try {
    listener = Deno.listen({ hostname, port });
  } catch (cause) {
    throw cannotListen(hostname, port, "--grpc-port", cause);
  }
  const connections = new Set<Connection>();
  let isOpen = true;

  async function serve(socket: Deno.TcpConn): Promise<void> {
    using _ = socket;
    socket.setNoDelay();
    socket.setKeepAlive();
    const connection = new Connection(socket, (headers, body) => answerCall(headers, body, post));
    connections.add(connection);
    await connection.serve().catch(onOtherProtocol);
    connections.delete(connection);
  }

  async function accept(): Promise<void> {
    while (isOpen) {
      try {
        // Setting an option fails on a socket that the client has already reset.
        serve(await listener.accept()).catch(() => {});
      } catch {
        // The process may be out of file descriptors for a moment, so it tries again later.
        if (isOpen) await delay(ACCEPT_AGAIN_MS);
      }
    }
  }

  const accepting = accept();
  return {
    port: listener.addr.port,
    async drain(): Promise<void> {
      isOpen = false;
      listener.close();
      await accepting;
      await Promise.all(connections.values().map((connection) => connection.drain()));
    },
  };
}
