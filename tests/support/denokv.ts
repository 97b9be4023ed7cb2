import { eventually } from "./wait.ts";

/** The real denokv, on a new file and a free port. */
export function startDenokv(program: string, token: string) {
  const folder = Deno.makeTempDirSync({ prefix: "denokv-" });
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const address = `127.0.0.1:${listener.addr.port}`;
  listener.close();
  const child = new Deno.Command(program, {
    args: ["--sqlite-path", `${folder}/kv.db`, "serve", "--addr", address],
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
      Deno.removeSync(folder, { recursive: true });
    },
  };
}
