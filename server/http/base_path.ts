import type { MiddlewareHandler } from "hono";
import { withBase, withoutBase } from "../../model/views/site.ts";

/**
 * `tools/traces/` gives `/tools/traces`, and `/` gives the empty text.
 *
 * @throws if a browser or a proxy could spell the path in another way.
 */
export function parseBasePath(text: string): string {
  const names = text.replace(/^\/|\/$/g, "");
  if (names === "") return "";
  if (names.split("/").every((name) => /^(?!\.+$)[\w.~-]+$/.test(name))) return `/${names}`;
  throw new Error(
    `Cannot serve under ${JSON.stringify(text)}: write a path such as /tools/traces, ` +
      "of letters, digits and . _ ~ -",
  );
}

/**
 * Returns a function that removes the base path from a request's path. A path without the base is
 * accepted too, for programs that reach the server's own port. The base may also be the name of a
 * route, such as `/traces`, so it is removed only where the first segment of a route follows it.
 */
export function baseRemover(basePath: string, patterns: string[]): (path: string) => string {
  if (basePath === "") return (path) => path;
  const firstName = (path: string): string => path.split("/", 2)[1];
  const known = new Set(patterns.map(firstName));
  return (path) => {
    const inner = withoutBase(path, basePath);
    return known.has(firstName(inner)) ? inner : path;
  };
}

export function redirectUnder(basePath: string): MiddlewareHandler {
  return async (hono, next) => {
    await next();
    const location = hono.res.headers.get("location");
    if (location !== null) hono.res.headers.set("location", withBase(location, basePath));
  };
}
