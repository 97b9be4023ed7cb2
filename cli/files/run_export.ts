import { existsSync } from "node:fs";
import { describeBytes } from "../../model/files/import_upload.ts";
import { printable } from "../../model/text/printable.ts";
import { callServer, notOurServer } from "../shared/client.ts";
import { type SelectionFlags, selectionQuery } from "../shared/selection.ts";
import { writeFile, writeStandardOutput } from "./output.ts";
import type { Place } from "./place.ts";
import { Progress } from "./progress.ts";

export interface ExportFlags extends Place, SelectionFlags {
  output?: string;
}

export async function runExport(traces: string[], flags: ExportFlags): Promise<void> {
  const query = selectionQuery(traces, flags);
  if (new Set(query.keys()).size > 1) {
    throw new Error("Give trace ids, --thread or --search, and only one of them.");
  }
  const { server, database, output = "-" } = flags;
  const lines = database === undefined ? fromServer(server, query) : fromDatabase(database, query);
  if (database !== undefined && isSameFile(database, output)) {
    throw new Error(`${output} is the database. Name another file with --output.`);
  }
  using progress = new Progress("Exporting", null);
  if (output === "-") {
    if (await writeStandardOutput(lines)) console.error("No trace matches.");
    return;
  }
  await writeFile(output, progress.count(lines));
  progress.clear();
  const wrote = `Wrote ${describeBytes(progress.bytes, null)} of traces to ${printable(output)}.`;
  console.error(progress.bytes > 0 ? wrote : "No trace matches.");
}

async function* fromServer(server: string, query: URLSearchParams): AsyncGenerator<Uint8Array> {
  const response = await callServer(server, `/api/v1/export?${query}`);
  if (!response.headers.has("x-nodeartifact")) throw notOurServer(server);
  try {
    yield* response.body!;
  } catch (cause) {
    throw new Error(`The export is incomplete: the connection to ${server} was lost.`, { cause });
  }
}

async function* fromDatabase(database: string, query: URLSearchParams): AsyncGenerator<Uint8Array> {
  const [{ openStore }, { selectTraces }, { exportTraces }] = await Promise.all([
    import("./open_store.ts"),
    import("../../server/select_traces.ts"),
    import("../../server/files/export_traces.ts"),
  ]);
  const store = await openStore(database);
  try {
    yield* exportTraces(store, (await selectTraces(store, query)).records);
  } finally {
    await store.close();
  }
}

function isSameFile(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && Deno.realPathSync(a) === Deno.realPathSync(b);
}
