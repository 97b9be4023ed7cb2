import { type Command, InvalidArgumentError, Option } from "commander";
import type { Manifest } from "../server/http/manifest.ts";
import { readProviders } from "../server/rerun/providers.ts";
import { migrationProgress } from "./shared/migration_progress.ts";

interface Flags {
  host: string;
  port: number;
  grpcPort?: number | "off";
  database?: string;
  allowedHost: string[];
  allowedOrigin: string[];
  basePath?: string;
  try: string[];
  retention?: number;
  maxSize?: number;
}

const HTTP_PORT = 4318;
const GRPC_PORT = 4317;
const MS_PER_UNIT: Record<string, number> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };

const HELP = `
Each option can also be set in the environment. Secrets can be set only there:
  NODEARTIFACT_TOKEN         closes the server to anyone without it; required off loopback
  NODEARTIFACT_READ_TOKEN    can read everything and change nothing
  NODEARTIFACT_INGEST_TOKEN  can send spans and nothing else
  OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY  for the providers that --try names

Examples:
  nodeartifact serve
  nodeartifact serve --port 5001
  nodeartifact serve --host 0.0.0.0 --allowed-host traces.example.com --retention 30d`;

/** `hosted` is for Deno Deploy, which provides the database, the address and the host names. */
export function addServeCommand(program: Command, manifest: Manifest, hosted: boolean): void {
  program.command("serve")
    .description("receive OTLP traces and serve the viewer")
    .addOption(
      new Option("--host <address>", "address to listen on")
        .env("NODEARTIFACT_HOST").default(hosted ? "0.0.0.0" : "127.0.0.1"),
    )
    .addOption(
      new Option("--port <number>", "port to listen on; 0 takes a free one")
        .env("NODEARTIFACT_PORT").argParser(parsePort)
        .default(hosted ? parsePort(Deno.env.get("PORT") ?? "8000") : HTTP_PORT),
    )
    .addOption(
      new Option(
        "--grpc-port <number>",
        `port for OTLP/gRPC, or off (default: ${GRPC_PORT} when --port is ${HTTP_PORT}, else off)`,
      ).env("NODEARTIFACT_GRPC_PORT").argParser((text) => text === "off" ? text : parsePort(text)),
    )
    .addOption(
      new Option("--database <location>", "a file, or a KV Connect URL")
        .env("NODEARTIFACT_DATABASE").default(hosted ? undefined : "./nodeartifact.db"),
    )
    .addOption(
      new Option("--allowed-host <name>", "another Host name to answer to; repeatable")
        .env("NODEARTIFACT_ALLOWED_HOST").default([], "none").argParser(addToList),
    )
    .addOption(
      new Option("--allowed-origin <origin>", "a site whose pages may send spans; repeatable")
        .env("NODEARTIFACT_ALLOWED_ORIGIN").default([], "none").argParser(addToList),
    )
    .addOption(
      new Option("--base-path <path>", "the sub-path that a proxy serves it under, such as /traces")
        .env("NODEARTIFACT_BASE_PATH"),
    )
    .addOption(
      new Option("--retention <age>", "delete traces older than this, such as 12h or 30d")
        .env("NODEARTIFACT_RETENTION").argParser(parseAge),
    )
    .addOption(
      new Option("--max-size <size>", "delete the oldest traces beyond this, such as 500MB or 20GB")
        .env("NODEARTIFACT_MAX_SIZE").argParser(parseSize),
    )
    .addOption(
      new Option("--prices <file>", "your own models and rates, as JSON").env(
        "NODEARTIFACT_PRICES",
      ),
    )
    .addOption(
      new Option("--try <provider[=url]>", "let Try call openai, anthropic or gemini; repeatable")
        .env("NODEARTIFACT_TRY").default([], "off").argParser(addToList),
    )
    .addHelpText("after", HELP)
    .action((flags: Flags) => serve(flags, manifest, hosted));
}

function addToList(text: string, earlier: string[]): string[] {
  return [...earlier, ...text.match(/[^\s,]+/g) ?? []];
}

function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new InvalidArgumentError("A port is a number from 0 to 65535.");
}

function parseAge(text: string): number {
  const [, count, unit] = /^([1-9]\d{0,5})([smhdw])$/.exec(text) ?? [];
  if (unit !== undefined) return Number(count) * MS_PER_UNIT[unit];
  throw new InvalidArgumentError("Write a number and one of s, m (minutes), h, d or w, as in 30d.");
}

function parseSize(text: string): number {
  const [, count, prefix, binary] = /^(\d+(?:\.\d+)?) ?([kmgt])(i?)b?$/i.exec(text) ?? [];
  const bytes = prefix && +count * (binary ? 1024 : 1000) ** " kmgt".indexOf(prefix.toLowerCase());
  // A slip of the unit must not delete everything.
  if (bytes && bytes >= 1e6) return bytes;
  throw new InvalidArgumentError("Write at least 1MB, with its unit, as in 500MB or 20GB.");
}

async function serve(flags: Flags, manifest: Manifest, hosted: boolean): Promise<void> {
  const { startServer } = await import("../server/server.ts");
  const { grpcPort = flags.port === HTTP_PORT ? GRPC_PORT : "off" } = flags;
  const server = await startServer({
    manifest,
    hosted,
    host: flags.host,
    port: flags.port,
    basePath: flags.basePath,
    grpcPort: grpcPort === "off" ? undefined : grpcPort,
    database: flags.database,
    allowedHosts: hosted && flags.allowedHost.length === 0 ? null : flags.allowedHost,
    allowedOrigins: flags.allowedOrigin,
    providers: readProviders(flags.try, (name) => Deno.env.get(name)),
    onMigration: migrationProgress(),
    retentionMs: flags.retention,
    maxBytes: flags.maxSize,
    token: Deno.env.get("NODEARTIFACT_TOKEN")?.trim() || undefined,
    readToken: Deno.env.get("NODEARTIFACT_READ_TOKEN")?.trim() || undefined,
    ingestToken: Deno.env.get("NODEARTIFACT_INGEST_TOKEN")?.trim() || undefined,
  });
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    Deno.addSignalListener(signal, () => server.stop().then(() => Deno.exit(0)));
  }
  console.log(`nodeartifact is listening on ${server.url}/`);
  if (server.grpcUrl) console.log(`OTLP/gRPC is taken at ${server.grpcUrl}`);
}
