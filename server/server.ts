import { setTimeout as delay } from "node:timers/promises";
import { Access, type Tokens } from "./http/access.ts";
import { createApp } from "./http/app.ts";
import { parseBasePath } from "./http/base_path.ts";
import type { GuardOptions } from "./http/guards.ts";
import { hostName, isLoopback } from "./http/hosts.ts";
import type { Manifest } from "./http/manifest.ts";
import { type ListenerOptions, type Listeners, openPorts } from "./listeners.ts";
import { Metrics } from "./metrics/metrics.ts";
import type { TryProvider } from "./rerun/providers.ts";
import { Store, type StoreOptions } from "./store/store.ts";
import { maintain, type UpkeepOptions } from "./store/upkeep/upkeep.ts";
import { wipeBeforeClosing } from "./store/upkeep/wipe.ts";

/** Deno Deploy kills an instance 5 s after asking it to stop. */
const DRAIN_MS = 3500;

export interface ServerOptions
  extends GuardOptions, ListenerOptions, Tokens, UpkeepOptions, Pick<StoreOptions, "onMigration"> {
  manifest: Manifest;
  /** The sub-path that a proxy serves the viewer under, such as `/tools/traces`. */
  basePath?: string;
  /** A file or a KV Connect URL. Without one, the runtime's own database. */
  database?: string;
  /** Others can reach the server whatever its address, and its disk and memory do not last. */
  hosted?: boolean;
  /** What Try may send a call to. */
  providers?: readonly TryProvider[];
}

export interface Server extends AsyncDisposable {
  url: string;
  /** Where it takes OTLP/gRPC, if it does. */
  grpcUrl?: string;
  store: Store;
  /** Gives requests under way a moment to finish, then closes the database. */
  stop(): Promise<void>;
}

/** @throws with a one-line message if the settings, database or address cannot be used. */
export async function startServer(options: ServerOptions): Promise<Server> {
  const { host, hosted = false, providers = [] } = options;
  const basePath = parseBasePath(options.basePath ?? "");
  const access = new Access(options, basePath);
  if (access.isOpen && (hosted || !isLoopback(host))) {
    throw new Error(
      "Others could read this server's traces, so it needs a token. " +
        "Set NODEARTIFACT_TOKEN to a long random text, such as the output of: openssl rand -hex 32",
    );
  }
  const store = await Store.open(options.database, {
    shared: hosted,
    onMigration: options.onMigration,
  });
  const stopping = new AbortController();
  let listeners: Listeners;
  try {
    const state = {
      store,
      access,
      providers,
      metrics: new Metrics(store),
      stopping: stopping.signal,
    };
    const app = createApp({ ...options, basePath, state });
    listeners = await openPorts(app, options, basePath);
  } catch (error) {
    await store.close();
    throw error;
  }
  const { http, grpc } = listeners;
  const maintained = maintain(store, options, stopping.signal);

  async function drain(): Promise<void> {
    stopping.abort();
    const drained = Promise.all([http.drain(), grpc?.drain(), maintained]).then(() =>
      store.flush()
    );
    await Promise.race([drained, delay(DRAIN_MS, undefined, { ref: false })]);
    await wipeBeforeClosing(store);
    store.abandon();
  }
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => stopped ??= drain();
  const url = `http://${hostName(host)}:${http.port}${basePath}`;
  const grpcUrl = grpc && `http://${hostName(host)}:${grpc.port}`;
  return { url, grpcUrl, store, stop, [Symbol.asyncDispose]: stop };
}
