import { gzipSync } from "node:zlib";
import { objectToProtobuf } from "../server/otlp/from_json.ts";
import { type JsonSpan, toRequest } from "./traffic.ts";

export interface Shape {
  format: "protobuf" | "json";
  gzip?: boolean;
  spansPerRequest: number;
  connections: number;
}

export const STANDARD_SHAPE: Shape = { format: "protobuf", spansPerRequest: 512, connections: 4 };

export interface Load {
  spans: number;
  connections: number;
  headers: Record<string, string>;
  bodies: Uint8Array[];
}

export class RefusedError extends Error {
  constructor(readonly status: number, text: string) {
    super(`The receiver answered ${status}: ${text}`);
  }
}

/** Encodes everything beforehand, so that sending takes little from the server's cores. */
export function prepareLoad(spans: number, next: () => JsonSpan[], shape: Shape): Load {
  const bodies: Uint8Array[] = [];
  const waiting: JsonSpan[] = [];
  for (let left = spans; left > 0; left -= shape.spansPerRequest) {
    const count = Math.min(left, shape.spansPerRequest);
    while (waiting.length < count) waiting.push(...next());
    const request = toRequest(waiting.splice(0, count), {
      experiment: `trial-${bodies.length % 4}`,
    });
    const body = shape.format === "json"
      ? new TextEncoder().encode(JSON.stringify(request))
      : objectToProtobuf(request).slice();
    bodies.push(shape.gzip ? gzipSync(body) : body);
  }
  const headers = {
    "content-type": shape.format === "json" ? "application/json" : "application/x-protobuf",
    ...shape.gzip && { "content-encoding": "gzip" },
  };
  return { spans, connections: shape.connections, headers, bodies };
}

/**
 * Returns the seconds from the first request to the last answer. Each connection stays with one of
 * the endpoints, and sends whichever request is next.
 */
export async function sendLoad(to: string | string[], load: Load): Promise<number> {
  const queue = load.bodies.values();
  const endpoints = [to].flat();
  const start = performance.now();
  await Promise.all(Array.from({ length: load.connections }, async (_, connection) => {
    const [{ headers }, endpoint] = [load, endpoints[connection % endpoints.length]];
    for (const body of queue) {
      const response = await fetch(endpoint, { method: "POST", headers, body: body as BodyInit });
      const text = await response.text();
      if (!response.ok) throw new RefusedError(response.status, text);
    }
  }));
  return (performance.now() - start) / 1000;
}
