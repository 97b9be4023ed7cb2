import { InvalidArgumentError, Option } from "commander";

export const DEFAULT_SERVER = "http://127.0.0.1:4318";

/** `--server URL`, for every command that talks to a running server. */
export function serverOption(): Option {
  return new Option(
    "--server <url>",
    "the server; its token is NODEARTIFACT_TOKEN or NODEARTIFACT_READ_TOKEN",
  )
    .env("NODEARTIFACT_SERVER").default(DEFAULT_SERVER).argParser((text) => {
      if (/^https?:$/.test(URL.parse(text)?.protocol ?? "")) return text.replace(/\/+$/, "");
      throw new InvalidArgumentError(`Write it like ${DEFAULT_SERVER}.`);
    });
}

/** The server answered with an error status. */
export class ServerError extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

/** The error for an answer that does not come from a nodeartifact server. */
export function notOurServer(server: string): Error {
  return new Error(`What answers at ${server} is not a nodeartifact server.`);
}

export function tokenHeader(): Record<string, string> {
  const read = (name: string): string => Deno.env.get(name)?.trim() ?? "";
  const name = ["NODEARTIFACT_TOKEN", "NODEARTIFACT_READ_TOKEN"].find(read);
  if (name === undefined) return {};
  const token = read(name);
  if (/[^!-~]/.test(token)) {
    throw new Error(`${name} can hold only ASCII letters, digits and punctuation.`);
  }
  return { authorization: `Bearer ${token}` };
}

/** The last clause of a failed `fetch` tells a refusal from an unknown name or a bad certificate. */
export function failureReason(error: Error): string {
  const { message } = error.cause instanceof Error ? error.cause : error;
  const clauses = message.replace(/ \(os error.*/s, "").split(": ");
  return clauses.slice(clauses.at(-2)?.endsWith("certificate") ? -2 : -1).join(": ");
}

/** @throws with a message for the user, unless the server answers with success. */
export async function callServer(
  server: string,
  path: string,
  init: RequestInit & { headers?: Record<string, string> } = {},
): Promise<Response> {
  const headers = { ...init.headers, ...tokenHeader() };
  const response = await fetch(server + path, { ...init, headers }).catch((cause) => {
    const reason = failureReason(cause);
    const advice = 'Start one with "nodeartifact serve", or name another with --server';
    throw new Error(`Cannot reach a server at ${server} (${reason}). ${advice}.`, { cause });
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  throw new ServerError(
    response.status,
    answer?.message ?? `${server} answered ${response.status}.`,
  );
}
