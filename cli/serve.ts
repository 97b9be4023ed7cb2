import { type Command, InvalidArgumentError, Option } from "commander";
import type { Manifest } from "../server/http/manifest.ts";

interface Flags {
  host: string;
  port: number;
  database: string;
  allowedHost: string[];
}

export function addServeCommand(program: Command, manifest: Manifest): void {
  program.command("serve")
    .description("receive OTLP traces and serve the viewer")
    .addOption(
      new Option("--host <address>", "address to listen on")
        .env("NODEARTIFACT_HOST").default("127.0.0.1"),
    )
    .addOption(
      new Option("--port <number>", "port to listen on; 0 takes a free one")
        .env("NODEARTIFACT_PORT").default(4318).argParser(parsePort),
    )
    .addOption(
      new Option("--database <location>", "a file, or a KV Connect URL")
        .env("NODEARTIFACT_DATABASE").default("./nodeartifact.db"),
    )
    .addOption(
      new Option("--allowed-host <name>", "another Host name to answer to; repeatable")
        .env("NODEARTIFACT_ALLOWED_HOST").default([], "none")
        .argParser((names, earlier: string[]) => [...earlier, ...names.split(/\s*,\s*/)]),
    )
    .action((flags: Flags) => serve(flags, manifest));
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 0 to 65535.");
}

async function serve({ allowedHost, ...flags }: Flags, manifest: Manifest): Promise<void> {
  const { startServer } = await import("../server/server.ts");
  const server = await startServer({ ...flags, allowedHosts: allowedHost, manifest });
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    Deno.addSignalListener(signal, () => server.stop().then(() => Deno.exit(0)));
  }
  console.log(`nodeartifact is listening on ${server.url}/`);
}
