import { existsSync } from "node:fs";
import { describeBytes } from "../../model/files/import_upload.ts";
import { printable } from "../../model/text/printable.ts";
import { type SelectionFlags, selectionQuery } from "../shared/selection.ts";
import { ExportedLines } from "./exported_lines.ts";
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
  const { output = "-" } = flags;
  const lines = new ExportedLines(flags, query);
  assertNotDatabase(flags);
  using progress = new Progress("Exporting", null);
  if (output === "-") {
    if (await writeStandardOutput(lines)) console.error("No trace matches.");
    return lines.assertWhole();
  }
  await writeFile(output, progress.count(lines));
  progress.clear();
  const wrote = `Wrote ${describeBytes(progress.bytes, null)} of traces to ${printable(output)}.`;
  console.error(progress.bytes > 0 ? wrote : "No trace matches.");
  lines.assertWhole();
}

export function assertNotDatabase({ database, output = "-" }: ExportFlags): void {
  if (database !== undefined && isSameFile(database, output)) {
    throw new Error(`${output} is the database. Name another file with --output.`);
  }
}

function isSameFile(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && Deno.realPathSync(a) === Deno.realPathSync(b);
}
