import type { MiddlewareHandler } from "hono";
import { hostMatcher } from "./hosts.ts";

export interface GuardOptions {
  /** The address that the server is bound to. */
  host: string;
  allowedHosts: readonly string[];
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

const ANSWER_HEADERS = Object.entries({
  // The library sends prompts unasked only to a server that identifies itself.
  "x-nodeartifact": "1",
  "content-security-policy": CONTENT_SECURITY_POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cross-origin-resource-policy": "same-origin",
});

/** What every request passes through, in order. */
export function guards({ host, allowedHosts }: GuardOptions): MiddlewareHandler[] {
  const isOurs = hostMatcher(host, allowedHosts);
  return [
    async (hono, next) => {
      await next();
      for (const [name, value] of ANSWER_HEADERS) hono.res.headers.set(name, value);
    },
    async (hono, next) => {
      if (hono.req.path === "/health" || isOurs(hono.req.header("host") ?? "")) return await next();
      const message = "This host name is not allowed. Add it with --allowed-host.";
      return Response.json({ message }, { status: 400 });
    },
  ];
}
