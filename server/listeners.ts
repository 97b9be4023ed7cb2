import type { Hono } from "hono";
import type { Post } from "./grpc/call.ts";
import { isGrpc } from "./grpc/status.ts";
import { refuseCall, whereToGo } from "./grpc/wrong_port.ts";
import type { Env } from "./http/guards.ts";
import { listen, type Listener } from "./http/listener.ts";

const OTHER_PROTOCOL = "A sender spoke TLS or HTTP/1 to the gRPC port. " +
  "Start its endpoint with http://, and use the HTTP port for OTLP/HTTP.";

export interface ListenerOptions {
  host: string;
  port: number;
  /** Without one, the server does not take OTLP/gRPC. */
  grpcPort?: number;
}

export interface Listeners {
  http: Listener;
  grpc?: Listener;
}

/**
 * Opens the ports, which both lead to `app`.
 *
 * @throws if the HTTP port cannot be used. The server can do without the other.
 */
export async function openPorts(
  app: Hono<Env>,
  { host, port, grpcPort }: ListenerOptions,
  basePath: string,
): Promise<Listeners> {
  // Many exporters fail in silence or retry for ever, so the server tells of each mistake, once.
  const told = new Set<string>();
  function warn(line: string): void {
    if (!told.has(line)) console.error(line);
    told.add(line);
  }

  const listeners: Listeners = {
    http: listen(host, port, (req) => {
      if (!isGrpc(req.headers.get("content-type"))) return app.fetch(req, { transport: "http" });
      const advice = whereToGo(listeners.grpc?.port);
      warn(`A sender's gRPC call was refused. ${advice}`);
      return refuseCall(advice);
    }),
  };
  if (grpcPort === undefined) return listeners;

  const post: Post = async (path, init) => {
    const req = new Request(`http://grpc${basePath}${path}`, { method: "POST", ...init });
    return await app.fetch(req, { transport: "grpc" });
  };
  try {
    const { listenForGrpc } = await import("./grpc/listener.ts");
    listeners.grpc = listenForGrpc(host, grpcPort, post, () => warn(OTHER_PROTOCOL));
  } catch (error) {
    warn(`OTLP/gRPC is off. ${(error as Error).message}.`);
  }
  return listeners;
}
