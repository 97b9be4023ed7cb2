import type { MiddlewareHandler } from "hono";
import type { Transport } from "../metrics/metrics.ts";
import type { Right } from "./access.ts";
import { hostMatcher } from "./hosts.ts";
import { allowSender, parseOrigin } from "./origins.ts";
import { type Context, HttpError, type ServerState } from "./route.ts";

export interface GuardOptions {
  /** The address that the server is bound to. */
  host: string;
  /** Null accepts every host name, which is safe only with a token. */
  allowedHosts: readonly string[] | null;
  /** Origins whose pages may send spans, and do nothing else. */
  allowedOrigins?: readonly string[];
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

/**
 * The headers for a page with a form. Under `no-referrer`, browsers would send the form's origin as
 * "null".
 */
export const FORM_PAGE_HEADERS: HeadersInit = { "referrer-policy": "same-origin" };

/** Everything else needs the token, so a new route is closed until it is named here. */
const PUBLIC_PATH = /^\/(?:health|sign-in|static\/[^/]+)$/;
const INGEST_PATH = /^\/v1\/(?:traces|traces\/open|logs|scores|metrics|sync|journal\/\w+)$/;
/** The read token may use GET and HEAD, and POST only where it is named here. */
const READING_POST = /^\/(?:mcp|results|sign-out|share|api\/v1\/share)$/;

/** What the host knows of a request, beside the request itself. */
export interface Env {
  Bindings: { transport: Transport };
  Variables: {
    right?: Right;
    /** A renderer that writes an inline script, as Fresh does, sets this to the script's nonce. */
    scriptNonce?: string;
  };
}

export function isIngest(method: string, path: string): boolean {
  return method === "POST" && INGEST_PATH.test(path);
}

/** Checks each request's host name, origin and token. */
export function guard(
  { host, allowedHosts, allowedOrigins = [] }: GuardOptions,
  { access, store }: ServerState,
  urlOf: (req: Request) => URL,
): MiddlewareHandler<Env> {
  const isOurs = allowedHosts === null ? () => true : hostMatcher(host, allowedHosts);
  const senders = new Set<string | null>(allowedOrigins.map(parseOrigin));
  return async (hono, next) => {
    const { raw: req, path } = hono.req;
    if (path === "/health") return await next();
    const name = req.headers.get("host") ?? new URL(req.url).host;
    if (!isOurs(name)) {
      throw new HttpError(400, "This host name is not allowed. Add it with --allowed-host.");
    }

    function admit(right: Right): Promise<void> {
      hono.set("right", right);
      authorize(req, path, right, urlOf);
      return next();
    }

    if (!isFromAnotherSite(req, name)) {
      return await (PUBLIC_PATH.test(path) ? next() : admit(await access.rightOf(req, store)));
    }
    const isSending = isIngest(req.method === "OPTIONS" ? "POST" : req.method, path);
    if (isSending && senders.has(req.headers.get("origin"))) {
      return await allowSender(hono, () => admit(access.rightOfBearer(req)));
    }
    const advice = isSending ? " To let it send, add its origin with --allowed-origin." : "";
    throw new HttpError(403, `A page on another site may not use this server.${advice}`);
  };
}

/**
 * A handler calls this if its GET writes to the store or leads to spending money.
 *
 * @throws {HttpError} 403 for the read token.
 */
export function requireFullAccess({ state }: Pick<Context, "state">): void {
  if (!state.canWrite) throw readOnly();
}

function readOnly(): HttpError {
  return new HttpError(403, "The read token can only read. This needs NODEARTIFACT_TOKEN.");
}

export function defaultHeaders({ access }: ServerState): MiddlewareHandler<Env> {
  // The Back button shows a cached page without asking the server, even after a sign-out.
  const caching = access.isOpen ? "private, no-cache" : "no-store";
  const defaults = Object.entries({ ...DEFAULT_HEADERS, "cache-control": caching });
  return async (hono, next) => {
    await next();
    const { headers } = hono.res;
    const nonce = hono.get("scriptNonce");
    if (nonce) {
      const policy = CONTENT_SECURITY_POLICY.replace("script-src", `$& 'nonce-${nonce}'`);
      headers.set("content-security-policy", policy);
    }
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

function authorize(req: Request, path: string, right: Right, urlOf: (req: Request) => URL): void {
  const { method } = req;
  if (right === "all") return;
  if (right === "read") {
    if (method === "GET" || method === "HEAD" || method === "POST" && READING_POST.test(path)) {
      return;
    }
    throw readOnly();
  }
  if (right === "ingest") {
    if (isIngest(method, path)) return;
    throw new HttpError(403, "The ingest token can only send spans.");
  }
  if (method === "GET" && req.headers.get("accept")?.includes("text/html")) {
    const { pathname, search } = urlOf(req);
    const location = `/sign-in?${new URLSearchParams({ next: pathname + search })}`;
    throw new HttpError(303, "Sign in first.", { location });
  }
  throw new HttpError(
    401,
    "The token is missing or wrong. Send it as Authorization: Bearer, or set NODEARTIFACT_TOKEN.",
    { "www-authenticate": "Bearer" },
  );
}
