import { existsSync } from "node:fs";
import { DatasetFile } from "../model/datasets/dataset_file.ts";
import type { FoundCases } from "../model/datasets/trace_case.ts";
import { addedText, skippedLines } from "../model/datasets/wording.ts";
import { parseJson } from "../model/text/json.ts";
import { printable } from "../model/text/printable.ts";
import { replaceFile } from "../testing/replace_file.ts";
import { callServer, notOurServer } from "./shared/client.ts";
import type { SourceFlags } from "./shared/question_command.ts";
import { type SelectionFlags, selectionQuery } from "./shared/selection.ts";
import { loadFiles } from "./shared/sources.ts";

export interface DatasetFlags extends SourceFlags, SelectionFlags {
  limit: number;
}

export async function addToDataset(
  path: string,
  traces: string[],
  flags: DatasetFlags,
): Promise<void> {
  const query = selectionQuery(traces, flags);
  if (query.size === 0 && flags.file) query.set("q", "is:run");
  if (new Set(query.keys()).size !== 1) {
    throw new Error("Give trace ids, --thread or --search, and only one of them.");
  }
  const exists = existsSync(path);
  // A trace id in the place of the file must not become the name of a new one.
  if (!exists && !/\.(?:jsonl|ndjson|csv)$/i.test(path)) {
    throw new Error(`The name of a new dataset must end in .jsonl or .csv, unlike ${path}.`);
  }
  const { cases, skipped, hasMore } = await (flags.file ? fromFiles : fromServer)(query, flags);
  const file = new DatasetFile(path, exists ? await Deno.readFile(path) : new Uint8Array());
  // A search gives the newest first, and a file reads better in the order of time.
  const { text, added } = file.add(query.has("q") ? cases.toReversed() : cases);
  if (added.length > 0) await replaceFile(path, text);
  for (const line of skippedLines(skipped)) console.error(printable(line));
  if (hasMore) console.error("More traces match. Narrow the search, or raise --limit.");
  if (cases.length === 0) {
    throw new Error(
      skipped.length > 0 ? "None of these traces makes a case." : "No trace matches.",
    );
  }
  console.log(printable(addedText(path, added, cases.length)));
}

async function fromServer(
  query: URLSearchParams,
  { server, limit }: DatasetFlags,
): Promise<FoundCases> {
  const response = await callServer(server, `/api/v1/cases?${query}&limit=${limit}`);
  const found = parseJson(await response.text()) as FoundCases | undefined;
  if (!found?.cases) throw notOurServer(server);
  return found;
}

async function fromFiles(
  query: URLSearchParams,
  { file, limit }: DatasetFlags,
): Promise<FoundCases> {
  const { findCases } = await import("../server/datasets/find_cases.ts");
  return await findCases(await loadFiles(file!), query, { limit });
}
