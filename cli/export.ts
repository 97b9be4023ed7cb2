import { type Command, Option } from "commander";
import { PARTS } from "../model/share/request.ts";
import type { Assets } from "../server/http/route.ts";
import { addPlaceOptions } from "./files/place.ts";
import type { ShareFlags } from "./files/run_share.ts";
import { withExamples } from "./shared/examples.ts";
import { withSelection } from "./shared/selection.ts";

const HELP = `
Writes OTLP JSON Lines, with the notes, that "nodeartifact import" reads back whole.

With --html it writes a trace, a comparison of two, or a thread as one page that
opens with no server, and says what that holds. Trace files may be the source.`;

const EXAMPLES = [
  "export 4bf92f35 -o run.jsonl",
  "export --thread support-17 -o thread.jsonl",
  'export --search "status:failed text:refund" > failed.jsonl',
  "export --database nodeartifact.db -o everything.jsonl.gz",
  'export 4bf92f35 --html --mask "Ann Lee" --leave-out notes -o run.html',
  "export 49b7 5a84 --html -o comparison.html",
];

export function addExportCommand(program: Command, assets: Assets): void {
  const leaveOut = new Option("--leave-out <parts>", `any of ${Object.keys(PARTS).join(", ")}`)
    .argParser((text, earlier: string[] = []) => [...earlier, ...text.split(/\s*,\s*/)]);
  const mask = new Option("--mask <text>", "replace a text everywhere; repeatable")
    .argParser((text, earlier: string[] = []) => [...earlier, text]);
  const command = withSelection(addPlaceOptions(program.command("export")))
    .description("write traces to a file: some, a thread, a search, or all")
    .argument("[traces...]", "trace ids, or their first digits")
    .option("-o, --output <file>", "in place of standard output; gzipped if it ends in .gz")
    .option("--html", "one page to share, with the viewer in it; also if -o ends in .html")
    .addOption(leaveOut)
    .addOption(mask)
    .option("--mask-file <file>", "texts to mask, one on each line")
    .option("--dry-run", "say what the page would hold, and write nothing")
    .addHelpText("after", HELP)
    .action(async (traces: string[], flags: ShareFlags) => {
      if (flags.html || /\.html?(?:\.gz)?$/i.test(flags.output ?? "")) {
        const { runShare } = await import("./files/run_share.ts");
        return await runShare(traces, flags, assets);
      }
      if ((flags.leaveOut ?? flags.mask ?? flags.maskFile ?? flags.dryRun) !== undefined) {
        throw new Error("--leave-out, --mask, --mask-file and --dry-run need --html.");
      }
      const { runExport } = await import("./files/run_export.ts");
      await runExport(traces, flags);
    });
  withExamples(command, EXAMPLES);
}
