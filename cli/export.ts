import type { Command } from "commander";
import { addPlaceOptions } from "./files/place.ts";
import type { ExportFlags } from "./files/run_export.ts";
import { withExamples } from "./shared/examples.ts";
import { withSelection } from "./shared/selection.ts";

const HELP = `
Writes OTLP JSON Lines, with the notes, that "nodeartifact import" reads back whole.`;

const EXAMPLES = [
  "export 4bf92f35 -o run.jsonl",
  "export --thread support-17 -o thread.jsonl",
  'export --search "status:failed text:refund" > failed.jsonl',
  "export --database nodeartifact.db -o everything.jsonl.gz",
];

export function addExportCommand(program: Command): void {
  const command = withSelection(addPlaceOptions(program.command("export")))
    .description("write traces to a file: some, a thread, a search, or all")
    .argument("[traces...]", "trace ids, or their first digits")
    .option("-o, --output <file>", "in place of standard output; gzipped if it ends in .gz")
    .addHelpText("after", HELP)
    .action(async (traces: string[], flags: ExportFlags) => {
      const { runExport } = await import("./files/run_export.ts");
      await runExport(traces, flags);
    });
  withExamples(command, EXAMPLES);
}
