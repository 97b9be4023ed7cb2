import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { serveOnLoopback } from "../support/http.ts";

/** A JSR package's files by their path from its root, such as `/mod.ts`. */
export function packageFiles(folder: string) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(`${folder}/${path}`).isFile());
  return new Map(paths.map((path) => [`/${path}`, readFileSync(`${folder}/${path}`)]));
}

/** Serves built packages on loopback as JSR does. Deno uses it when JSR_URL is set to `url`. */
export function serveJsr(folders: string[]) {
  const bodies = new Map<string, BodyInit>();
  for (const folder of folders) {
    const { name, version, exports } = JSON.parse(readFileSync(`${folder}/deno.json`, "utf8"));
    const manifest = {};
    for (const [path, bytes] of packageFiles(folder)) {
      const checksum = `sha256-${createHash("sha256").update(bytes).digest("hex")}`;
      manifest[path] = { size: bytes.length, checksum };
      bodies.set(`/${name}/${version}${path}`, bytes);
    }
    bodies.set(`/${name}/meta.json`, JSON.stringify({ versions: { [version]: {} } }));
    bodies.set(`/${name}/${version}_meta.json`, JSON.stringify({ manifest, exports }));
  }
  const requestedPaths: string[] = [];
  const server = serveOnLoopback((request) => {
    const path = decodeURI(new URL(request.url).pathname);
    requestedPaths.push(path);
    return new Response(bodies.get(path), { status: bodies.has(path) ? 200 : 404 });
  });
  return {
    url: `${server.url}/`,
    requestedPaths,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
