import { setTimeout as delay } from "node:timers/promises";
import { createApp } from "./http/app.ts";
import type { GuardOptions } from "./http/guards.ts";
import { hostName } from "./http/hosts.ts";
import type { Manifest } from "./http/manifest.ts";
import { Store } from "./store/store.ts";

/** Deno Deploy kills an instance 5 s after asking it to stop. */
const DRAIN_MS = 4000;

export interface ServerOptions extends GuardOptions {
  manifest: Manifest;
  port: number;
  /** A file or a KV Connect URL. Without one, the runtime's own database. */
  database?: string;
}

export interface Server extends AsyncDisposable {
  url: string;
  store: Store;
  /** Lets requests under way finish, then closes the database. */
  stop(): Promise<void>;
}

/** @throws with a one-line message if the database or the address cannot be used. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { host, port } = options;
  const store = await Store.open(options.database);
  const stopping = new AbortController();
  let http: Deno.HttpServer<Deno.NetAddr>;
  try {
    const app = createApp({ ...options, state: { store, stopping: stopping.signal } });
    http = listen(host, port, app.fetch);
  } catch (error) {
    await store.close();
    throw error;
  }
  const repaired = store.repair().catch((error) => console.error(String(error)));

  async function drain(): Promise<void> {
    stopping.abort();
    const patience = delay(DRAIN_MS, undefined, { ref: false });
    await Promise.race([Promise.all([http.shutdown(), repaired]), patience]);
    await store.close();
  }
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => stopped ??= drain();
  return {
    url: `http://${hostName(host)}:${http.addr.port}`,
    store,
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

function listen(
  hostname: string,
  port: number,
  handler: (req: Request) => Response | Promise<Response>,
): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({ hostname, port, onListen() {} }, (req) => handler(req));
  } catch (cause) {
    const reason = cause instanceof Deno.errors.AddrInUse
      ? "the port is in use. Stop the other program, or choose another with --port"
      : (cause as Error).message;
    throw new Error(`Cannot listen on ${hostName(hostname)}:${port}: ${reason}`, { cause });
  }
}
