import type { Command } from "commander";
import { counted } from "../model/format.ts";
import { printable } from "../model/printable.ts";
import type { DeletionPreview } from "../server/deletion.ts";
import { callServer, serverOption } from "./shared/client.ts";

interface Flags {
  server: string;
  thread?: string;
  search?: string;
  yes?: boolean;
}

const EXAMPLES = `
Examples:
  nodeartifact delete c3fe0820
  nodeartifact delete --thread order-1
  nodeartifact delete --search "service:staging status:failed" --yes`;

export function addDeleteCommand(program: Command): void {
  program.command("delete")
    .description("delete traces, with their messages and notes")
    .argument("[trace...]", "trace ids, or their starts")
    .option("--thread <id>", "every trace of a thread or session")
    .option("--search <query>", "every trace that a search finds")
    .option("-y, --yes", "do not ask before deleting a thread or a search's results")
    .addOption(serverOption())
    .addHelpText("after", EXAMPLES)
    .action(deleteTraces);
}

async function deleteTraces(ids: string[], { server, thread, search, yes }: Flags): Promise<void> {
  const query = new URLSearchParams(ids.map((id) => ["trace", id]));
  if (thread !== undefined) query.set("thread", thread);
  if (search !== undefined) query.set("q", search);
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
  for (const { traceId, input, name } of examples) {
    console.error(`${traceId.slice(0, 8)}  ${printable((input ?? name).slice(0, 68))}`);
  }
  if (!confirm(`Delete ${counted(count, "trace")}?`)) throw new Error("Nothing was deleted.");
}
