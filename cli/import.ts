import type { Command } from "commander";
import { addPlaceOptions, type Place } from "./files/place.ts";

const HELP = `
Takes OTLP spans and logs as JSON or protobuf, the downloads of Jaeger, Tempo and Zipkin, NOOA
journals and NOOA viewer exports, gzipped or not. Importing a file again changes nothing. What
cannot be read is reported by file and line, the rest is imported, and the exit code is 1.

Examples:
  nodeartifact import traces/ run.jsonl.gz
  nodeartifact import --server https://traces.example.com run.jsonl
  nodeartifact import --database nodeartifact.db run.jsonl
  zstdcat run.jsonl.zst | nodeartifact import -`;

export function addImportCommand(program: Command): void {
  addPlaceOptions(program.command("import"))
    .description("import trace files")
    .argument("<paths...>", "files, folders, or - for standard input")
    .addHelpText("after", HELP)
    .action(async (paths: string[], place: Place) => {
      const { runImport } = await import("./files/run_import.ts");
      if (!await runImport(paths, place)) Deno.exitCode = 1;
    });
}
