// Finds a recording: in files, or on a server.
import { createReadStream } from "node:fs";
import { fileURLToPath } from "node:url";
import { RerunError } from "../../model/rerun/errors.ts";
import type { Span } from "../../model/span/span.ts";
import { asRecord, asString, parseJson } from "../../model/text/json.ts";
import { spansInFiles } from "../../server/files/spans_in_files.ts";
import { readEnv } from "../../tracing/env.ts";
import { DEFAULT_ENDPOINT } from "../../tracing/export/http/endpoint.ts";
import { describeError } from "../../tracing/warn.ts";

/**
 * A trace file or several, the viewer's address of a trace or a thread, a trace's whole id, or a
 * trace or thread on a `server`. The default server is `NODEARTIFACT_SERVER`, else the local one.
 */
export type RecordingSource =
  | string
  | URL
  | readonly (string | URL)[]
  | { trace: string; server?: string }
  | { thread: string; server?: string };

/** Where a recording is. */
export type Location =
  | { name: string; paths: string[]; server?: undefined }
  | { name: string; server: string; query: URLSearchParams; paths?: undefined };

/** The server may be under a sub-path, even one that ends in `/traces`. */
const PAGE = /^(https?:\/\/[^?#]*)\/(?:traces\/([\da-f]+)(?:[/?#]|$)|threads\/([^/?#]+))/;
const CHUNK_BYTES = 1024 * 1024;
const REASONS = new Map([
  ["ENOENT", "there is no such file"],
  ["EISDIR", "it is a folder. Name the files in it"],
]);

/** @throws {TypeError} for a value that names no recording. */
export function locate(source: RecordingSource): Location {
  const named = source as { trace?: string; thread?: string; server?: string };
  if (typeof source === "string" && /^[\da-f]{32}$/i.test(source)) return locate({ trace: source });
  const by = typeof named?.trace === "string" ? "trace" : "thread";
  if (typeof named?.[by] === "string") {
    const server = (named.server ?? readEnv("NODEARTIFACT_SERVER") ?? DEFAULT_ENDPOINT).replace(
      /\/+$/,
      "",
    );
    return { name: `${by} ${named[by]}`, server, query: new URLSearchParams({ [by]: named[by] }) };
  }
  const given = [source].flat();
  if (
    given.length === 0 || !given.every((item) => typeof item === "string" || item instanceof URL)
  ) {
    throw new TypeError("Cannot rerun: pass a trace file, or the address of a trace or a thread");
  }
  const texts = given.map(String);
  if (!texts.some((text) => /^https?:\/\//.test(text))) {
    const paths = texts.map((text) => text.startsWith("file:") ? fileURLToPath(text) : text);
    return { name: paths.join(", "), paths };
  }
  const [, server, trace, inPath] = texts.length === 1 && PAGE.exec(texts[0]) || [];
  if (trace) return locate({ trace, server });
  const thread = inPath && (new URL(texts[0]).searchParams.get("id") ?? decodeURIComponent(inPath));
  if (thread) return locate({ thread, server });
  throw new TypeError("Cannot rerun: an address must be that of one trace or thread in the viewer");
}

/** @throws {RerunError} with the reason, as the end of a sentence about the recording. */
export async function readSource(location: Location): Promise<Span[]> {
  try {
    return await spansInFiles(
      location.paths?.map((path) => () => createReadStream(path, { highWaterMark: CHUNK_BYTES })) ??
        [await download(location.server!, (location as { query: URLSearchParams }).query)],
    );
  } catch (cause) {
    const reason = REASONS.get(Object(cause).code) ?? describeError(cause).message;
    throw new RerunError(reason.replace(/\.$/, ""), { cause });
  }
}

async function download(
  server: string,
  query: URLSearchParams,
): Promise<() => AsyncIterable<Uint8Array>> {
  const response = await getFromServer(server, `/api/v1/export?${query}`);
  return () => response.body!;
}

/** @throws with the reason, as the end of a sentence, unless the server answers with success. */
export async function getFromServer(server: string, path: string): Promise<Response> {
  const token = readEnv("NODEARTIFACT_TOKEN") ?? readEnv("NODEARTIFACT_READ_TOKEN");
  const response = await fetch(server + path, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
  }).catch((cause) => {
    throw new Error(`no server can be reached at ${server}`, { cause });
  });
  if (response.ok) return response;
  const said = asString(asRecord(parseJson(await response.text())).message);
  const hint = response.status === 401 ? " Set NODEARTIFACT_TOKEN or NODEARTIFACT_READ_TOKEN" : "";
  throw new Error(`${server} answered ${response.status}${said ? `: ${said}` : "."}${hint}`);
}

/** Runs `read`, and adds the recording's name to any `RerunError` that it throws. */
export async function namingSource<T>({ name }: Location, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof RerunError)) throw error;
    throw new RerunError(
      `Cannot rerun ${name}: ${error.message}.`,
      error.cause ? { cause: error.cause } : {},
    );
  }
}
