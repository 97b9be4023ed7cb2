import { RETRY_AFTER } from "./errors.ts";
import { hostName } from "./hosts.ts";

export interface Listener {
  port: number;
  /** Turns new requests away, lets those under way finish, and closes the socket. */
  drain(): Promise<void>;
}

/** @throws with a one-line message if the address cannot be used. */
export function listen(
  hostname: string,
  port: number,
  handler: (req: Request) => Response | Promise<Response>,
): Listener {
  let underWay = 0;
  let drained: PromiseWithResolvers<void> | undefined;

  async function answer(req: Request): Promise<Response> {
    if (drained) {
      return Response.json({ message: "The server is stopping." }, {
        status: 503,
        headers: RETRY_AFTER,
      });
    }
    // Deno builds the address from the Host header, whatever that holds.
    if (!URL.canParse(req.url)) {
      return Response.json({ message: "The Host header is not a host name." }, { status: 400 });
    }
    underWay++;
    try {
      return await handler(req);
    } finally {
      if (--underWay === 0) (drained as PromiseWithResolvers<void> | undefined)?.resolve();
    }
  }

  try {
    const http = Deno.serve({ hostname, port, onListen() {} }, answer);
    return {
      port: http.addr.port,
      async drain(): Promise<void> {
        drained = Promise.withResolvers();
        // Deno's own shutdown cuts off the bodies that are still arriving.
        if (underWay > 0) await drained.promise;
        await http.shutdown();
      },
    };
  } catch (cause) {
    throw cannotListen(hostname, port, "--port", cause);
  }
}

export function cannotListen(hostname: string, port: number, flag: string, cause: unknown): Error {
  const reason = cause instanceof Deno.errors.AddrInUse
    ? `the port is in use. Stop the other program, or choose another with ${flag}`
    : (cause as Error).message;
  return new Error(`Cannot listen on ${hostName(hostname)}:${port}: ${reason}`, { cause });
}
