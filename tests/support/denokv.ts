import { freePort } from "./http.ts";
import { tempFolder } from "./temp_folder.ts";
import { eventually } from "./wait.ts";

/** Starts the real denokv on a new file and a free port. `answer` forwards a request to it. */
export function startDenokv(program: string, token: string) {
  const folder = tempFolder();
  const address = `127.0.0.1:${freePort()}`;
  const child = new Deno.Command(program, {
    args: ["--sqlite-path", `${folder.path}/kv.db`, "serve", "--addr", address],
    env: { DENO_KV_ACCESS_TOKEN: token, RUST_LOG: "error" },
  }).spawn();
  const listening = eventually(async () => (await fetch(`http://${address}`)).body?.cancel());
  let isStopped = false;
  return {
    async answer({ url, headers }: Request, body: Uint8Array) {
      await listening;
      const request = { method: "POST", headers, body: body as BodyInit };
      return await fetch(`http://${address}${new URL(url).pathname}`, request)
        .catch((error) => isStopped ? new Response(null, { status: 503 }) : Promise.reject(error));
    },
    async stop() {
      await listening;
      isStopped = true;
      child.kill("SIGKILL");
      await child.status;
      folder[Symbol.dispose]();
    },
  };
}
