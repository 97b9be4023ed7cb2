type Server = { url: string };

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** Makes a request for its status and headers alone. A redirect is not followed. */
export async function fetchHead({ url }: Server, path: string, init: RequestInit = {}) {
  const response = await fetch(url + path, { redirect: "manual", ...init });
  await response.body?.cancel();
  return response;
}

export async function statusOf(server: Server, path: string, init?: RequestInit) {
  return (await fetchHead(server, path, init)).status;
}

/** Posts the sign-in form. */
export function signIn(server: Server, token: string, query = "", headers = {}) {
  const body = new URLSearchParams({ token });
  return fetchHead(server, `/sign-in${query}`, { method: "POST", headers, body });
}

/** Signs in, and returns the value for a `cookie` header. */
export async function sessionCookie(server: Server, token: string) {
  return (await signIn(server, token)).headers.get("set-cookie")!.split(";")[0];
}

/**
 * Sends the head of a POST over a TCP connection, so that the test decides when, and whether, the
 * body follows. Use `using`.
 */
export async function beginPost({ url }: Server, path: string, headers: Record<string, unknown>) {
  const connection = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(url).port) });
  const write = (part: string | Uint8Array) =>
    connection.write(typeof part === "string" ? new TextEncoder().encode(part) : part);
  const lines = Object.entries({ host: "localhost", ...headers }).map((pair) => pair.join(": "));
  await write([`POST ${path} HTTP/1.1`, ...lines, "", ""].join("\r\n"));
  return {
    write,
    /** The status of the next response, which may be 100 Continue. */
    async readStatus() {
      const bytes = new Uint8Array(4096);
      await connection.read(bytes);
      return Number(/^HTTP\/1\.1 (\d+)/.exec(new TextDecoder().decode(bytes))?.[1]);
    },
    [Symbol.dispose]: () => connection.close(),
  };
}

/** Serves a handler on a free loopback port. Use `await using`. */
export function serveOnLoopback(handler: Deno.ServeHandler, signal?: AbortSignal) {
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, signal }, handler);
  return Object.assign(server, { url: `http://127.0.0.1:${server.addr.port}` });
}

/** A port that is free now, for a program that cannot choose one and report it. */
export function freePort(hostname = "127.0.0.1") {
  using listener = Deno.listen({ hostname, port: 0 });
  return listener.addr.port;
}
