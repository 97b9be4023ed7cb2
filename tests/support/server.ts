import assert from "node:assert/strict";
import { manifest } from "../../build/manifest.ts";
import { type ServerOptions, startServer as start } from "../../server/server.ts";
import { newDatabase } from "./database.ts";
import { bearer } from "./http.ts";
import { readSampleRequests } from "./samples.ts";

export { tempFolder } from "./temp_folder.ts";

export const PROTOBUF = { "content-type": "application/x-protobuf" };
export const JSON_TYPE = { "content-type": "application/json" };

/** A client for a running server, in this process or another. */
export function clientFor(url: string, token?: string) {
  const auth = token ? bearer(token) : {};
  const client = {
    url,
    /** Posts protobuf bytes or an OTLP/JSON object, and expects it to be accepted. */
    async send(request: Uint8Array | object, path = "/v1/traces") {
      const response = await fetch(url + path, {
        method: "POST",
        ...request instanceof Uint8Array
          ? { headers: { ...PROTOBUF, ...auth }, body: request as BodyInit }
          : { headers: { ...JSON_TYPE, ...auth }, body: JSON.stringify(request) },
      });
      assert.equal(response.status, 200, await response.text());
    },
    async sendSample(path: string | URL) {
      for (const request of readSampleRequests(path)) await client.send(request);
    },
    /** Gets a JSON answer, and expects 200. */
    async json(path: string) {
      const response = await fetch(url + path, { headers: auth });
      const text = await response.text();
      assert.equal(response.status, 200, text);
      return JSON.parse(text);
    },
    /** The sum of the span counts in the whole list. */
    async countSpans() {
      let count = 0;
      for (let cursor = ""; cursor !== null;) {
        const page = await client.json(`/api/v1/traces?limit=1000&cursor=${cursor}`);
        for (const { spanCount } of page.traces) count += spanCount;
        cursor = page.cursor;
      }
      return count;
    },
  };
  return client;
}

/** Starts the server in this process, on a free port and a new database. Use `await using`. */
export async function startServer(options: Partial<ServerOptions> = {}) {
  const own = options.database ? undefined : newDatabase();
  const database = options.database ?? own!.location;
  const server = await start({
    manifest,
    host: "127.0.0.1",
    port: 0,
    allowedHosts: [],
    ...options,
    database,
  });
  return {
    ...server,
    ...clientFor(server.url, options.token),
    database,
    async [Symbol.asyncDispose]() {
      await server.stop();
      await own?.[Symbol.asyncDispose]();
    },
  };
}

export type TestServer = Awaited<ReturnType<typeof startServer>>;
