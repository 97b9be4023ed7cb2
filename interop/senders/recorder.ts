import { Buffer } from "node:buffer";
import { homedir } from "node:os";
import { gunzipSync } from "node:zlib";
import { jsonToProtobuf } from "../../server/otlp/from_json.ts";
import { LOGS_REQUEST, REQUEST } from "../../server/otlp/schema.ts";
import { serveOnLoopback } from "../../tests/support/http.ts";
import { PROGRAMS } from "./runtimes.ts";

const SCHEMAS = new Map([["/v1/traces", REQUEST], ["/v1/logs", LOGS_REQUEST]]);

export interface Recorder extends AsyncDisposable {
  url: string;
  /** All that was posted to a path, as one protobuf request. */
  recorded(path: string): Uint8Array;
}

/** Starts a proxy for a server, which keeps a copy of the traces and logs that pass through. */
export function startRecorder(target: string): Recorder {
  const requests: { path: string; body: Uint8Array }[] = [];
  const server = serveOnLoopback(async (request) => {
    const { method, headers, url } = request;
    const path = new URL(url).pathname;
    const sent = method === "POST" ? await request.bytes() : undefined;
    const schema = SCHEMAS.get(path);
    if (sent && schema) {
      const plain = headers.get("content-encoding") === "gzip" ? gunzipSync(sent) : sent;
      const isJson = headers.get("content-type")?.includes("json");
      const text = Buffer.from(plain).toString();
      requests.push({ path, body: isJson ? jsonToProtobuf(text, { schema }) : plain });
    }
    return await fetch(target + path, { method, headers, body: sent });
  });
  return {
    url: server.url,
    recorded: (wanted) =>
      maskLocalNames(
        Buffer.concat(requests.filter(({ path }) => path === wanted).map(({ body }) => body)),
      ),
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

/** Masks this machine's folders and host name. A filler of the same length keeps protobuf valid. */
function maskLocalNames(bytes: Buffer): Buffer {
  const names = [PROGRAMS, `${homedir()}/`, Deno.hostname()];
  for (const name of names.filter(({ length }) => length > 5)) {
    const filler = name.replace(/[^/]/g, "x");
    for (let at = -1; (at = bytes.indexOf(name, at + 1)) >= 0;) bytes.write(filler, at);
  }
  return bytes;
}
