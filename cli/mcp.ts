import type { Command } from "commander";
import { printable } from "../model/text/printable.ts";
import { withExamples } from "./shared/examples.ts";
import { type SourceFlags, withSource } from "./shared/question_command.ts";

export function addMcpCommand(program: Command): void {
  const command = program.command("mcp")
    .description(
      "offer the commands that read traces as MCP tools on standard input and output",
    )
    .argument("[path...]", "trace files or folders to read in place of a server")
    .action((paths: string[], { server, file = [] }: SourceFlags) =>
      serve(server, [...paths, ...file])
    );
  withExamples(withSource(command), [
    "mcp",
    "mcp --server https://traces.example.com",
    "mcp traces/",
  ]);
}

async function serve(server: string, paths: readonly string[]): Promise<void> {
  if (paths.includes("-")) throw new Error("Standard input carries MCP, so it cannot hold traces.");
  const [{ serveStdio }, { createMcpServer }, { askFiles, askServer }] = await Promise
    .all([
      import("@modelcontextprotocol/server/stdio"),
      import("../server/mcp/mcp_server.ts"),
      import("./shared/sources.ts"),
    ]);
  const ask = paths.length > 0 ? await askFiles(paths) : askServer(server);
  serveStdio(() => createMcpServer(ask, printable));
}
