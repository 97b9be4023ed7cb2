import { readFileSync } from "node:fs";
import { basename } from "node:path";
import {
  describeContents,
  describeMasks,
  maskWarnings,
  type SharedFile,
} from "../../model/share/contents.ts";
import { maskLines, readShareRequest, type ShareRequest } from "../../model/share/request.ts";
import { TextFinder } from "../../model/share/text_finder.ts";
import { printable } from "../../model/text/printable.ts";
import type { Assets } from "../../server/http/route.ts";
import type { Store } from "../../server/store/store.ts";
import { callServer, notOurServer } from "../shared/client.ts";
import { splitIds } from "../shared/operands.ts";
import { loadFiles } from "../shared/sources.ts";
import { writeFile, writeStandardOutput } from "./output.ts";
import { assertNotDatabase, type ExportFlags } from "./run_export.ts";

export interface ShareFlags extends ExportFlags {
  html?: true;
  leaveOut?: string[];
  mask?: string[];
  maskFile?: string;
  dryRun?: true;
}

/**
 * Runs `export --html`. It describes the file's contents on standard error, or on standard output
 * for a dry run.
 */
export async function runShare(
  operands: string[],
  flags: ShareFlags,
  assets: Assets,
): Promise<void> {
  const { thread, search, leaveOut, mask = [], maskFile, dryRun, database } = flags;
  if (search !== undefined) {
    throw new Error("An HTML file holds a trace, two to compare, or a --thread, and no search.");
  }
  const { ids, paths } = splitIds(operands, 2);
  if (paths.length > 0 && database !== undefined) {
    throw new Error("Give either trace files or --database, not both.");
  }
  assertNotDatabase(flags);
  const source = paths.length > 0 ? await loadFiles(paths) : undefined;
  const request = readShareRequest({
    ...source && ids.length === 0 && thread === undefined
      ? await allIn(source, paths.length)
      : { traces: ids, thread },
    leaveOut,
    masks: [...mask, ...maskFile === undefined ? [] : readMasks(maskFile)],
  });
  const { masks } = request;
  const leaked = new TextFinder(masks).first(basename(flags.output ?? ""));
  if (leaked) {
    throw new Error(
      `The file's name has "${masks[leaked.index]}" in it. Give another with --output.`,
    );
  }

  const { name, html, contents } = source || database !== undefined
    ? await makeHere(request, source ?? database!, assets)
    : await askServer(flags.server, request);
  const say = (line: string): void => console[dryRun ? "log" : "error"](printable(line));
  const masked = describeMasks(contents, masks).map((line) => ["Masked", line]);
  for (const [term, text] of [...describeContents(contents), ...masked]) {
    say(`${term.padEnd(21)}${text.replace(/\s+/g, " ")}`);
  }
  for (const warning of maskWarnings(contents, masks)) say(`Warning: ${warning}`);
  if (dryRun) return;

  const output = flags.output ?? (Deno.stdout.isTerminal() ? name : "-");
  const bytes = ReadableStream.from([new TextEncoder().encode(html)]);
  if (output === "-") return void await writeStandardOutput(bytes);
  await writeFile(output, bytes);
  say(`Wrote ${output}.`);
}

/**
 * Reads a file of masks. It must be UTF-8, since in another encoding its texts would match nothing
 * and be shared.
 */
function readMasks(path: string): string[] {
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    if (!text.includes("\0")) return maskLines(text);
  } catch (cause) {
    if (!(cause instanceof TypeError)) {
      throw new Error(`Cannot read ${path}: ${(cause as Error).message}.`, { cause });
    }
  }
  throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
}

/**
 * Chooses what to share from trace files: their one thread, their one run, or their two runs as a
 * comparison.
 */
async function allIn(
  store: Store,
  pathCount: number,
): Promise<Pick<ShareRequest, "traces" | "thread">> {
  const records = (await store.listRecords({ limit: Infinity })).reverse();
  const [{ thread }] = records;
  const isThread = thread !== null && records.every((run) => run.thread === thread);
  if (isThread && records.length > Math.min(pathCount, 2)) return { traces: [], thread };
  if (records.length <= 2) return { traces: records.map(({ traceId }) => traceId) };
  throw new Error("There are several runs in the files. Add a trace id, two, or --thread.");
}

async function makeHere(
  request: ShareRequest,
  source: Store | string,
  assets: Assets,
): Promise<SharedFile> {
  const { share } = await import("../../server/share/share.ts");
  if (typeof source !== "string") return await share({ store: source, assets }, request);
  const { openForReading } = await import("./open_store.ts");
  await using opened = await openForReading(source, { readsAll: false });
  if (opened.isSalvaged) throw new Error("The database is damaged, so the file would lack parts.");
  return await share({ store: opened.store, assets }, request);
}

async function askServer(server: string, request: ShareRequest): Promise<SharedFile> {
  const response = await callServer(server, "/api/v1/share", {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(request),
  });
  if (!response.headers.has("x-nodeartifact")) throw notOurServer(server);
  return await response.json();
}
