// A KV Connect server for tests. It forwards to the in-memory stand-in, or to the real denokv if the
// variable DENOKV holds the path of that program.
import { setTimeout as delay } from "node:timers/promises";
import { startDenokv } from "./denokv.ts";
import { serveOnLoopback } from "./http.ts";
import { kvStandIn } from "./kv_stand_in.ts";

const TOKEN = "access-token-of-the-tests";
export const DENOKV = Deno.env.get("DENOKV");

// A store that a test opens in its own process reads the token from here.
Deno.env.set("DENO_KV_ACCESS_TOKEN", TOKEN);

/**
 * Starts the server. It answers 503 while `down` is set, adds `roundTripMs` of latency to each
 * request, and counts in `usage` the units that a hosted database would bill.
 */
export function startKvConnect({ denokv = DENOKV, roundTripMs = 0 } = {}) {
  const real = denokv ? startDenokv(denokv, TOKEN) : undefined;
  const answer = real?.answer ?? kvStandIn(TOKEN);
  const usage = { reads: 0, readUnits: 0, writeUnits: 0 };
  const stop = new AbortController();
  const server = serveOnLoopback(async (req) => {
    const body = await req.bytes();
    if (database.down) return new Response("down", { status: 503 });
    if (roundTripMs) await delay(roundTripMs / 2);
    const response = await answer(req, body);
    if (req.url.endsWith("/watch")) return response;
    const bytes = await response.bytes();
    if (req.url.endsWith("/atomic_write")) usage.writeUnits += Math.ceil(body.length / 1024);
    if (req.url.endsWith("/snapshot_read")) {
      usage.reads++;
      usage.readUnits += Math.ceil(bytes.length / 4096);
    }
    if (roundTripMs) await delay(roundTripMs / 2);
    return new Response(bytes, response);
  }, stop.signal);

  const database = {
    url: server.url,
    env: { DENO_KV_ACCESS_TOKEN: TOKEN },
    usage,
    down: false,
    async [Symbol.asyncDispose]() {
      stop.abort();
      await real?.stop();
      await server.finished;
    },
  };
  return database;
}
