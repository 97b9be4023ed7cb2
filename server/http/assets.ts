import { Buffer } from "node:buffer";
import { gunzipSync } from "node:zlib";
import { getMimeType } from "hono/utils/mime";
import type { Manifest } from "./manifest.ts";
import { HttpError } from "./route.ts";

/** The bundler puts a hash of the content into the name of every file but the entry. */
const HASHED_NAME = /-[A-Z0-9]{8}\.js$/;

export async function serveAsset(
  manifest: Manifest,
  name: string,
  req: Request,
): Promise<Response> {
  if (!Object.hasOwn(manifest.assets, name)) throw new HttpError(404, "There is no such file.");
  const { etag, load } = manifest.assets[name];
  const headers = new Headers({
    "content-type": getMimeType(name) ?? "application/octet-stream",
    "cache-control": HASHED_NAME.test(name) ? "public, max-age=31536000, immutable" : "no-cache",
    etag: `W/"${etag}"`,
    vary: "accept-encoding",
  });
  if (req.headers.get("if-none-match")?.includes(etag)) {
    return new Response(null, { status: 304, headers });
  }
  const gzipped = Buffer.from((await load()).default, "base64");
  if (!req.headers.get("accept-encoding")?.includes("gzip")) {
    return new Response(gunzipSync(gzipped), { headers });
  }
  headers.set("content-encoding", "gzip");
  return new Response(gzipped, { headers });
}
