// The server's own route modules, mounted on the data in the file.
import * as totals from "../routes/api/v1/traces/[traceId]/totals.ts";
import * as compare from "../routes/compare.tsx";
import * as thread from "../routes/threads/[thread]/index.tsx";
import * as call from "../routes/traces/[traceId]/calls/[spanId].ts";
import * as trace from "../routes/traces/[traceId]/index.tsx";
import * as details from "../routes/traces/[traceId]/spans/[spanId]/details.ts";
import * as span from "../routes/traces/[traceId]/spans/[spanId]/index.tsx";
import * as value from "../routes/traces/[traceId]/spans/[spanId]/values/[index].ts";
import * as step from "../routes/traces/[traceId]/steps/[spanId].ts";
import * as timeline from "../routes/traces/[traceId]/timeline/index.tsx";
import {
  type Context,
  HttpError,
  type PageResult,
  type RouteModule,
  type State,
} from "../server/http/route.ts";
import type { FileStore } from "./file_store.ts";

const ROUTES = Object.entries<RouteModule>({
  "/compare": compare,
  "/threads/:thread": thread,
  "/traces/:traceId": trace,
  "/traces/:traceId/timeline": timeline,
  "/traces/:traceId/steps/:spanId": step,
  "/traces/:traceId/calls/:spanId": call,
  "/traces/:traceId/spans/:spanId": span,
  "/traces/:traceId/spans/:spanId/details": details,
  "/traces/:traceId/spans/:spanId/values/:index": value,
  "/api/v1/traces/:traceId/totals": totals,
}).map(([pattern, route]) => (
  { route, pattern: new RegExp(`^${pattern.replace(/:(\w+)/g, "(?<$1>[^/]+)")}$`) }
));

export interface Answer {
  route: RouteModule;
  context: Context;
  result: Response | PageResult<unknown>;
}

function match({ pathname }: URL): { route: RouteModule; params: Context["params"] } | undefined {
  for (const { route, pattern } of ROUTES) {
    const found = pattern.exec(pathname);
    if (found) return { route, params: { ...found.groups } };
  }
}

/** Whether an address is that of a page which the file can show. */
export function hasPage(store: FileStore, url: URL): boolean {
  const { route, params } = match(url) ?? {};
  if (route === compare) return ["a", "b"].every((side) => store.has(url.searchParams.get(side)));
  if (route === thread) return store.saved.subject === "thread";
  return route?.default !== undefined && store.has(params!.traceId);
}

/** @throws {HttpError} */
export async function answer(store: FileStore, url: URL): Promise<Answer> {
  const found = match(url);
  if (!found) throw new HttpError(404, "That is not in this file.");
  const params = Object.entries(found.params).map(([name, at]) => [name, decodeURIComponent(at)]);
  const context: Context = {
    req: new Request(url),
    url,
    params: Object.fromEntries(params),
    state: { store, right: "read", canWrite: false } as unknown as State,
  };
  return { route: found.route, context, result: await found.route.handler!.GET!(context) };
}
