const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];
const HOST = /^(\[[0-9a-f:.]+\]|[a-z0-9_](?:[a-z0-9_.-]*[a-z0-9_.])?)(?::(\d{1,5}))?$/i;

interface Host {
  name: string;
  port: number | undefined;
}

function parseHost(text: string): Host | null {
  const [, name, port] = HOST.exec(text) ?? [];
  if (name === undefined || Number(port) > 65535) return null;
  return { name: name.toLowerCase(), port: port === undefined ? undefined : Number(port) };
}

/** Writes an address as a URL or a Host header does, with IPv6 in brackets. */
export function hostName(address: string): string {
  return address.includes(":") && !address.startsWith("[") ? `[${address}]` : address.toLowerCase();
}

export function isLoopback(address: string): boolean {
  return LOOPBACK_NAMES.includes(hostName(address)) || /^127(?:\.\d{1,3}){3}$/.test(address);
}

/**
 * Tells whether a Host header names this server. A page on another site can point its own name at
 * this machine (DNS rebinding), but it cannot change the name that the browser sends.
 *
 * @throws if an allowed host is not `name`, `name:port`, `[v6]` or `[v6]:port`.
 */
export function hostMatcher(bound: string, allowed: readonly string[]): (host: string) => boolean {
  const hearsLoopback = [...LOOPBACK_NAMES, "0.0.0.0", "[::]"].includes(hostName(bound));
  const own = [hostName(bound), ...hearsLoopback ? LOOPBACK_NAMES : []];
  const hosts: Host[] = own.map((name) => ({ name, port: undefined }));
  for (const text of allowed) {
    const host = parseHost(text);
    if (host === null) {
      throw new Error(
        `Cannot allow the host ${JSON.stringify(text)}: write name, name:port, [v6] or [v6]:port`,
      );
    }
    hosts.push(host);
  }
  // Nearly every request has the same header as the one before it.
  let lastAllowed: string | undefined;
  return (header) => {
    if (header === lastAllowed) return true;
    const sent = parseHost(header);
    const isAllowed = sent !== null &&
      hosts.some(({ name, port }) =>
        name === sent.name && (port === undefined || port === (sent.port ?? 80))
      );
    if (isAllowed) lastAllowed = header;
    return isAllowed;
  };
}
