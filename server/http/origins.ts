import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";

/**
 * Normalises an origin to the form that a browser sends. Extensions and web views have their own
 * schemes.
 *
 * @throws unless the text names exactly one origin.
 */
export function parseOrigin(text: string): string {
  const url = URL.parse(text);
  const origin = `${url?.protocol}//${url?.host}`;
  if (url?.host && !text.includes("*") && url.href.replace(/\/$/, "") === origin) return origin;
  throw new Error(
    `Cannot allow the origin ${JSON.stringify(text)}: write it in full and with no path, ` +
      "as in https://app.example.com or http://localhost:5173",
  );
}

/** Answers the preflight of a sender in a browser, and lets it read the answers, refusals too. */
export const allowSender: MiddlewareHandler = cors({
  origin: (origin) => origin,
  allowMethods: ["POST"],
  exposeHeaders: ["retry-after"],
  // `sendBeacon` always asks for this. The guard does not read such a request's cookies.
  credentials: true,
  maxAge: 7200,
});
