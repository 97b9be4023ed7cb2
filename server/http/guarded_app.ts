import { type Context as HonoContext, Hono } from "hono";
import { compress } from "hono/compress";
import { getPath } from "hono/utils/url";
import { serveAsset } from "./assets.ts";
import { baseRemover, redirectUnder } from "./base_path.ts";
import { defaultHeaders, type Env, guard, type GuardOptions, isIngest } from "./guards.ts";
import { isLoopback } from "./hosts.ts";
import type { Manifest } from "./manifest.ts";
import type { Context, ServerState } from "./route.ts";

export interface AppOptions extends GuardOptions {
  manifest: Manifest;
  state: ServerState;
  /** The sub-path that a proxy serves the viewer under, or the empty string. */
  basePath: string;
}

interface GuardedApp {
  app: Hono<Env>;
  /** Builds the context that a route is given, with the rights that the guards found. */
  contextOf(hono: HonoContext<Env>, params?: Record<string, string>): Context;
}

const ASSETS = "/static/:name";

/**
 * Everything that stands in front of the routes: the base path, the guards, the default headers,
 * compression and the static files. The caller mounts the routes, whose patterns it names.
 */
export function createGuardedApp(options: AppOptions, patterns: string[]): GuardedApp {
  const { manifest, state, basePath } = options;
  const removeBase = baseRemover(basePath, [ASSETS, ...patterns]);
  const app = new Hono<Env>({ getPath: (req) => removeBase(getPath(req)) });

  function urlOf(req: Request): URL {
    const url = new URL(req.url);
    if (basePath) url.pathname = removeBase(url.pathname);
    return url;
  }

  function contextOf(hono: HonoContext<Env>, params: Record<string, string> = {}): Context {
    const right = hono.get("right") ?? "none";
    return {
      req: hono.req.raw,
      url: urlOf(hono.req.raw),
      params,
      state: { ...state, basePath, assets: manifest.assets, right, canWrite: right === "all" },
    };
  }

  app.use(async (hono, next) => {
    await next();
    const { req: { method, path }, env, res } = hono;
    if (isIngest(method, path)) state.metrics.countRequest(env.transport, res.status);
  });
  if (basePath) app.use(redirectUnder(basePath));
  app.use(defaultHeaders(state), guard(options, state, urlOf));
  // On one machine, compressing takes longer than sending.
  if (!isLoopback(options.host) || !state.access.isOpen) app.use(compress());
  app.get(ASSETS, (hono) => serveAsset(manifest, hono.req.param("name"), hono.req.raw));
  return { app, contextOf };
}
