import type { Context as HonoContext, Hono } from "hono";
import { type AppOptions, createGuardedApp } from "./guarded_app.ts";
import type { Env } from "./guards.ts";
import type { Manifest } from "./manifest.ts";
import {
  type Context,
  type Handlers,
  HttpError,
  type Method,
  type PageResult,
  type RouteModule,
} from "./route.ts";

/** Mounts the route modules behind the guards. */
export function createApp(options: AppOptions): Hono<Env> {
  const { manifest } = options;
  const routes = routesByPrecedence(manifest);
  const { app, contextOf } = createGuardedApp(options, routes.map(([file]) => patternOf(file)));

  async function respond(
    Page: RouteModule["default"],
    { url, params, state }: Context,
    result: Response | PageResult<unknown>,
  ): Promise<Response> {
    if (result instanceof Response) return result;
    const { data, status, headers } = result;
    const { renderPage } = await import("./render.tsx");
    const html = await renderPage(manifest, Page!, { url, params, state, data });
    const response = new Response(html, { status, headers });
    response.headers.set("content-type", "text/html; charset=utf-8");
    return response;
  }

  async function fail(error: unknown, hono: HonoContext<Env>): Promise<Response> {
    const route = await manifest.errorRoute();
    const context = contextOf(hono);
    return await respond(route.default, context, route.handler({ ...context, error }));
  }

  for (const [file, load] of routes) {
    let loaded: RouteModule | undefined;
    app.all(patternOf(file), async (hono) => {
      const route = loaded ??= await load();
      const context = contextOf(hono, hono.req.param());
      const result = await handlerFor(route, hono.req.method)(context);
      return await respond(route.default, context, result);
    });
  }
  app.notFound((hono) => fail(new HttpError(404, "There is nothing at this address."), hono));
  return app.onError(fail);
}

function handlerFor(route: RouteModule, method: string): NonNullable<Handler> {
  const handlers = route.handler!;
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
