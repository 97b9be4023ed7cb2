import { readdirSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { decodeRequest } from "../../server/otlp/decode.ts";
import type { EncodedSpan } from "../../server/otlp/encoded_span.ts";
import { jsonToProtobuf } from "../../server/otlp/from_json.ts";

export const SAMPLES = new URL("../samples/", import.meta.url);

/** The paths of all the samples of spans, and of those of logs that are protobuf. */
export function listSamples(): { spans: string[]; logs: string[] } {
  const paths = readdirSync(SAMPLES, { recursive: true, encoding: "utf8" })
    .filter((path) => /\.(jsonl?|pb|gz)$/.test(path) && !/[/\\](expected|calls)\./.test(path))
    .sort();
  return {
    spans: paths.filter((path) => !/[./\\]logs[./\\]/.test(path)),
    logs: paths.filter((path) => path.includes(".logs.")),
  };
}

/** The protobuf requests in a sample file, such as `nodestep/order.jsonl`. */
export function readSampleRequests(path: string | URL): Uint8Array[] {
  const url = new URL(path, SAMPLES);
  if (url.pathname.endsWith(".pb.gz")) return [gunzipSync(Deno.readFileSync(url))];
  if (url.pathname.endsWith(".pb")) return [Deno.readFileSync(url)];
  const text = Deno.readTextFileSync(url);
  return (url.pathname.endsWith(".jsonl") ? text.trim().split("\n") : [text]).map((text) =>
    jsonToProtobuf(text)
  );
}

export function readSample(path: string | URL): EncodedSpan[] {
  return readSampleRequests(path).flatMap((request) => decodeRequest(request).spans);
}
