import { spawnSync } from "node:child_process";
import { setTimeout as delay } from "node:timers/promises";
import { succeed } from "../support/process.ts";
import { tempFolder } from "../support/server.ts";

const LOOPBACK = { hostname: "127.0.0.1", port: 0 };

export const HAS_OPENSSL = spawnSync("openssl", ["version"]).status === 0;

/** Puts `target` behind TLS, with a handshake that takes `delayMs`. `certificate` is a path. */
export async function slowTlsProxy(target: string, delayMs: number) {
  const folder = tempFolder();
  await succeed([
    ..."openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key -out cert".split(" "),
    ...["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"],
    ...["-addext", "basicConstraints=CA:FALSE"],
  ], { cwd: folder.path });
  const [key, cert] = ["key", "cert"].map((name) =>
    Deno.readTextFileSync(`${folder.path}/${name}`)
  );
  const tls = forward(Deno.listenTls({ ...LOOPBACK, key, cert }), +new URL(target).port, 0);
  const slow = forward(Deno.listen(LOOPBACK), tls.port, delayMs);
  return {
    url: `https://127.0.0.1:${slow.port}`,
    certificate: `${folder.path}/cert`,
    async [Symbol.asyncDispose]() {
      await Promise.all([slow.close(), tls.close()]);
      folder[Symbol.dispose]();
    },
  };
}

/** Joins each of the listener's connections to `port`, after a delay. */
function forward(listener, port, delayMs) {
  const join = async (client) => {
    await delay(delayMs);
    const server = await Deno.connect({ ...LOOPBACK, port });
    await Promise.allSettled([
      client.readable.pipeTo(server.writable),
      server.readable.pipeTo(client.writable),
    ]);
  };
  const joined = Array.fromAsync(listener, (client) => [join(client)]);
  return {
    port: listener.addr.port,
    async close() {
      listener.close();
      await Promise.all((await joined).flat());
    },
  };
}
