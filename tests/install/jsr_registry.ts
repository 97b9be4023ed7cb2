import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";

/** A JSR package's files by their path from its root, such as `/mod.ts`. */
export function packageFiles(folder: string) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(`${folder}/${path}`).isFile());
  return new Map(paths.map((path) => [`/${path}`, readFileSync(`${folder}/${path}`)]));
}

/** Serves built packages on loopback as JSR does. Deno asks it in JSR's place if JSR_URL is `url`. */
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
  const asked: string[] = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const path = decodeURI(new URL(request.url).pathname);
    asked.push(path);
    return new Response(bodies.get(path), { status: bodies.has(path) ? 200 : 404 });
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}/`,
    asked,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
