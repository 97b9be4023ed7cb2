import type { Context as HonoContext, MiddlewareHandler } from "hono";
import { hostMatcher } from "./hosts.ts";
import { type Context, HttpError, type State } from "./route.ts";

export interface GuardOptions {
  /** The address that the server is bound to. */
  host: string;
  /** Null answers to every name, which is safe only with a token. */
  allowedHosts: readonly string[] | null;
}

// Inline styles size the timeline's bars and colour Mermaid's drawings. They can load nothing,
// because no kind of resource may come from another origin.
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "form-action 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join("; ");

const DEFAULT_HEADERS = {
  // The library sends prompts unasked only to a server that identifies itself.
  "x-nodeartifact": "1",
  "content-security-policy": CONTENT_SECURITY_POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-resource-policy": "same-origin",
  "cross-origin-opener-policy": "same-origin",
};

/** For a page with a form. Under `no-referrer`, browsers send the form's origin as "null". */
export const FORM_PAGE_HEADERS: HeadersInit = { "referrer-policy": "same-origin" };

/** Everything else needs the token, so a new route is closed until it is named here. */
const PUBLIC_PATH = /^\/(?:health|sign-in|static\/[^/]+)$/;
const INGEST_PATH = /^\/v1\/(?:traces|traces\/open|logs|metrics|sync|journal\/\w+)$/;

/** What every request passes through. */
export function guard(
  { host, allowedHosts }: GuardOptions,
  contextOf: (hono: HonoContext) => Context,
): MiddlewareHandler {
  const isOurs = allowedHosts === null ? () => true : hostMatcher(host, allowedHosts);
  return async (hono, next) => {
    const { raw: req, path } = hono.req;
    if (path !== "/health") {
      const name = req.headers.get("host") ?? new URL(req.url).host;
      if (!isOurs(name)) {
        throw new HttpError(400, "This host name is not allowed. Add it with --allowed-host.");
      }
      if (isFromAnotherSite(req, name)) {
        throw new HttpError(403, "A page on another site may not use this server.");
      }
      if (!PUBLIC_PATH.test(path)) await authorize(contextOf(hono), path);
    }
    await next();
  };
}

export function defaultHeaders({ access }: State): MiddlewareHandler {
  // Back shows a stored page without asking the server, even after a sign-out.
  const caching = access.isOpen ? "private, no-cache" : "no-store";
  const defaults = Object.entries({ ...DEFAULT_HEADERS, "cache-control": caching });
  return async (hono, next) => {
    await next();
    const { headers } = hono.res;
    for (const [name, value] of defaults) if (!headers.has(name)) headers.set(name, value);
  };
}

/** Another site may link here, and do nothing else. Programs send neither of these headers. */
function isFromAnotherSite({ method, headers }: Request, host: string): boolean {
  const site = headers.get("sec-fetch-site");
  if (site === "same-origin" || site === "none") return false;
  if (site !== null) return method !== "GET" || headers.get("sec-fetch-mode") !== "navigate";
  const origin = headers.get("origin");
  return origin !== null && URL.parse(origin)?.host !== host.toLowerCase();
}

async function authorize(
  { req, url, state: { access, store } }: Context,
  path: string,
): Promise<void> {
  const right = await access.rightOf(req, store);
  if (right === "all") return;
  if (right === "ingest") {
    if (req.method === "POST" && INGEST_PATH.test(path)) return;
    throw new HttpError(403, "The ingest token can only send spans.");
  }
  if (req.method === "GET" && req.headers.get("accept")?.includes("text/html")) {
    const location = `/sign-in?${new URLSearchParams({ next: url.pathname + url.search })}`;
    throw new HttpError(303, "Sign in first.", { location });
  }
  throw new HttpError(
    401,
    "The token is missing or wrong. Send it as Authorization: Bearer, or set NODEARTIFACT_TOKEN.",
    { "www-authenticate": "Bearer" },
  );
}
