import type { Command } from "commander";
import { counted, shortId } from "../model/text/format.ts";
import { printable } from "../model/text/printable.ts";
import { traceTitle } from "../model/trace/title.ts";
import type { DeletionPreview } from "../server/deletion.ts";
import { callServer, serverOption } from "./shared/client.ts";
import { withExamples } from "./shared/examples.ts";
import { type SelectionFlags, selectionQuery, withSelection } from "./shared/selection.ts";

interface Flags extends SelectionFlags {
  server: string;
  yes?: boolean;
}

const EXAMPLES = [
  "delete c3fe0820",
  "delete --thread order-1",
  'delete --search "service:staging status:failed" --yes',
];

export function addDeleteCommand(program: Command): void {
  withExamples(withSelection(program.command("delete")), EXAMPLES)
    .description("delete traces, with their messages and notes")
    .argument("[trace...]", "trace ids, or their starts")
    .option("-y, --yes", "do not ask before deleting a thread or a search's results")
    .addOption(serverOption())
    .action(deleteTraces);
}

async function deleteTraces(ids: string[], { server, yes, ...flags }: Flags): Promise<void> {
  const query = selectionQuery(ids, flags);
  if (ids.length === 0 && !yes) {
    const preview = await (await callServer(server, `/api/v1/deletion?${query}`)).json();
    if (preview.count > 0) askFirst(preview);
    query.set("asOf", preview.asOf);
  }
  const response = await callServer(server, `/api/v1/traces?${query}`, { method: "DELETE" });
  console.log(`Deleted ${counted((await response.json()).deleted, "trace")}.`);
}

function askFirst({ count, examples }: DeletionPreview): void {
  if (!Deno.stdin.isTerminal()) {
    throw new Error(`This would delete ${counted(count, "trace")}. Add --yes to do it.`);
  }
  for (const trace of examples) {
    console.error(`${shortId(trace.traceId)}  ${printable(traceTitle(trace).slice(0, 68))}`);
  }
  if (!confirm(`Delete ${counted(count, "trace")}?`)) throw new Error("Nothing was deleted.");
}
