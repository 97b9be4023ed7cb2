import { InvalidArgumentError, Option } from "commander";

export const DEFAULT_SERVER = "http://127.0.0.1:4318";

/** `--server URL`, for every command that talks to a running server. */
export function serverOption(): Option {
  return new Option("--server <url>", "the server; NODEARTIFACT_TOKEN is sent as its token")
    .env("NODEARTIFACT_SERVER").default(DEFAULT_SERVER).argParser((text) => {
      if (/^https?:$/.test(URL.parse(text)?.protocol ?? "")) return text.replace(/\/+$/, "");
      throw new InvalidArgumentError(`Write it like ${DEFAULT_SERVER}.`);
    });
}

/** The server answered, and not with success. */
export class ServerError extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

/** @throws with a message for the user, unless the server answers with success. */
export async function callServer(
  server: string,
  path: string,
  init: RequestInit = {},
): Promise<Response> {
  const headers = new Headers(init.headers);
  const token = Deno.env.get("NODEARTIFACT_TOKEN");
  if (token) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(server + path, { ...init, headers }).catch((cause) => {
    const advice = 'Start one with "nodeartifact serve", or name another with --server';
    throw new Error(`Cannot reach a server at ${server}. ${advice}.`, { cause });
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new ServerError(
    response.status,
    answer?.message ?? `${server} answered ${response.status}.`,
  );
}
