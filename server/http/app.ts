import { type Context as HonoContext, Hono } from "hono";
import { compress } from "hono/compress";
import { getPath } from "hono/utils/url";
import { otlpFailure } from "../ingest/receiver.ts";
import { serveAsset } from "./assets.ts";
import { baseRemover, redirectUnder } from "./base_path.ts";
import { toHttpError } from "./errors.ts";
import { defaultHeaders, type Env, guard, type GuardOptions, isIngest } from "./guards.ts";
import { isLoopback } from "./hosts.ts";
import type { Manifest } from "./manifest.ts";
import {
  type Context,
  type Handlers,
  HttpError,
  type Method,
  type PageResult,
  type RouteModule,
  type ServerState,
} from "./route.ts";

export interface AppOptions extends GuardOptions {
  manifest: Manifest;
  state: ServerState;
  /** Empty, or the sub-path that browsers see the viewer under. */
  basePath: string;
}

const ASSETS = "/static/:name";

/** Mounts the route modules behind the guards. */
export function createApp(options: AppOptions): Hono<Env> {
  const { manifest, state, basePath } = options;
  const routes = routesByPrecedence(manifest);
  const removeBase = baseRemover(basePath, [ASSETS, ...routes.map(([file]) => patternOf(file))]);
  const app = new Hono<Env>({ getPath: (req) => removeBase(getPath(req)) });

  function contextOf(hono: HonoContext<Env>, params: Record<string, string>): Context {
    const url = new URL(hono.req.url);
    url.pathname = removeBase(url.pathname);
    const right = hono.get("right") ?? "none";
    return {
      req: hono.req.raw,
      url,
      params,
      state: { ...state, assets: manifest.assets, right, canWrite: right === "all" },
    };
  }

  async function page(
    route: RouteModule,
    { url, params, state }: Context,
    { status, headers, ...props }: PageResult<unknown> & { error?: HttpError },
  ): Promise<Response> {
    const { renderPage } = await import("./render.tsx");
    const html = await renderPage(manifest, route.default!, { url, params, state, ...props }, {
      basePath,
      canWrite: state.canWrite,
    });
    const response = new Response(html, { status, headers });
    response.headers.set("content-type", "text/html; charset=utf-8");
    return response;
  }

  async function fail(cause: unknown, hono: HonoContext<Env>): Promise<Response> {
    const error = toHttpError(cause);
    const { status, headers, message } = error;
    if (hono.req.path.startsWith("/v1/")) return otlpFailure(hono.req.raw, error);
    if (isForPrograms(hono)) return Response.json({ message }, { status, headers });
    const route = await manifest.routes["_error"]();
    return await page(route, contextOf(hono, {}), { data: undefined, error, status, headers });
  }

  app.use(async (hono, next) => {
    await next();
    const { req: { method, path }, env, res } = hono;
    if (isIngest(method, path)) state.metrics.countRequest(env.transport, res.status);
  });
  if (basePath) app.use(redirectUnder(basePath));
  app.use(defaultHeaders(state), guard(options, (hono) => contextOf(hono, {})));
  // On one machine, compressing takes longer than sending.
  if (!isLoopback(options.host) || !state.access.isOpen) app.use(compress());
  app.get(ASSETS, (hono) => serveAsset(manifest, hono.req.param("name"), hono.req.raw));

  for (const [file, load] of routes) {
    let loaded: RouteModule | undefined;
    app.all(patternOf(file), async (hono) => {
      const route = loaded ??= await load();
      const context = contextOf(hono, hono.req.param());
      const result = await handlerFor(route, hono.req.method)(context);
      return result instanceof Response ? result : await page(route, context, result);
    });
  }
  app.notFound((hono) => fail(new HttpError(404, "There is nothing at this address."), hono));
  return app.onError(fail);
}

function isForPrograms({ req }: HonoContext): boolean {
  return /^\/(?:api|mcp)(?:\/|$)/.test(req.path);
}

function handlerFor(route: RouteModule, method: string): NonNullable<Handler> {
  const handlers: Handlers<unknown> = route.handler ?? { GET: () => ({ data: undefined }) };
  const name = (method === "HEAD" ? "GET" : method) as Method;
  if (Object.hasOwn(handlers, name)) return handlers[name]!;
  const allow = Object.keys(handlers).join(", ");
  throw new HttpError(405, `This address takes ${allow}, not ${method}.`, { allow });
}

type Handler = Handlers<unknown>[Method];

/** Fixed names come before parameters. Files that start with "_" are not routes. */
function routesByPrecedence(manifest: Manifest): [string, () => Promise<RouteModule>][] {
  const parameters = (file: string): number => file.split("[").length;
  return Object.entries(manifest.routes)
    .filter(([file]) => !file.startsWith("_"))
    .sort(([a], [b]) => parameters(a) - parameters(b));
}

/** `traces/[traceId]/index` gives `/traces/:traceId`. A `(group)` folder adds nothing. */
function patternOf(file: string): string {
  const segments = file.split("/").filter((part) => part !== "index" && !part.startsWith("("));
  return `/${segments.join("/").replace(/\[(\w+)\]/g, ":$1")}`;
}
