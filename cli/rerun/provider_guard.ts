// A program with a fixed address in its code ignores the base URL variables, and would reach the real
// model. Most HTTP clients do obey HTTPS_PROXY, so this proxy can refuse those connections.
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import type { Replay } from "../../model/rerun/replay.ts";
import { isProviderHost } from "../../model/wire/providers.ts";

type Variables = Record<string, string | undefined>;

const CONNECT = /^CONNECT (\S+):(\d+) HTTP\/1\.[01]\r\n/;
const MAX_HEAD_BYTES = 16_384;

/**
 * Starts a proxy that stops the rerun when the program connects to a provider, and tunnels any other
 * connection. Returns the variables that point the program at it.
 */
export async function startProviderGuard(replay: Replay, given: Variables): Promise<Variables> {
  const recorded = new Set(
    replay.recording.records.filter(({ kind }) => kind === "model").map(({ call: { span } }) =>
      `${span.attributes.get("server.address")}:${span.attributes.get("server.port") ?? 443}`
    ),
  );
  const ownProxy = given.https_proxy || given.HTTPS_PROXY || given.all_proxy || given.ALL_PROXY;
  const upstream = ownProxy &&
    URL.parse(ownProxy.includes("://") ? ownProxy : `http://${ownProxy}`);
  // The program's other connections could not be passed on to a SOCKS proxy.
  if (ownProxy && !(upstream && /^https?:$/.test(upstream.protocol))) return {};

  const server = createServer(async (client) => {
    client.on("error", () => client.destroy());
    const [, host, port] = CONNECT.exec(await readHead(client)) ?? [];
    if (!host) return client.end("HTTP/1.1 405 Method Not Allowed\r\n\r\n");
    if (replay.isLive || !(isProviderHost(host) || recorded.has(`${host}:${port}`))) {
      return tunnel(client, host, Number(port), upstream || undefined);
    }
    replay.stop(
      `Stopped, because the program would have asked the real model at ${host}. It must take its ` +
        "base URL from a variable such as OPENAI_BASE_URL.",
    );
    client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  // Node obeys the variables only when asked, which would also turn on a proxy of the user's.
  const hasProxy = ownProxy || given.http_proxy || given.HTTP_PROXY;
  return { HTTPS_PROXY: url, https_proxy: url, ...!hasProxy && { NODE_USE_ENV_PROXY: "1" } };
}

/** Reads a request's headers. A client sends nothing after a CONNECT until it is answered. */
function readHead(client: Socket): Promise<string> {
  return new Promise((resolve) => {
    let head = "";
    client.on("data", function read(chunk): void {
      head += chunk.toString("latin1");
      if (!head.includes("\r\n\r\n") && head.length < MAX_HEAD_BYTES) return;
      client.off("data", read).pause();
      resolve(head);
    });
  });
}

/** Joins the client to its target, through the proxy that the user has set, if any. */
function tunnel(client: Socket, host: string, port: number, proxy: URL | undefined): void {
  const bare = (name: string): string => name.replace(/^\[|\]$/g, "");
  const target = !proxy
    ? connect(port, bare(host))
    : proxy.protocol === "https:"
    ? connectTls(Number(proxy.port || 443), bare(proxy.hostname))
    : connect(Number(proxy.port || 80), bare(proxy.hostname));
  target.on("error", () => client.destroy());
  client.on("close", () => target.destroy());
  target.once("connect", () => {
    if (proxy) target.write(connectRequest(`${host}:${port}`, proxy));
    else client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    client.pipe(target).pipe(client);
  });
}

function connectRequest(authority: string, { username, password }: URL): string {
  const login = username &&
    `Proxy-Authorization: Basic ${btoa(decodeURIComponent(`${username}:${password}`))}\r\n`;
  return `CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n${login}\r\n`;
}
