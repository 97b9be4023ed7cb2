// Starts the server with the flags given, runs the examples against it, and serves until Ctrl-C.
import { fileURLToPath } from "node:url";
import { sendHelpDeskTraffic } from "./help_desk_traffic.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const EXAMPLES = [
  "class_agent",
  "fan_out",
  "sub_agent",
  "approval",
  "retrieval",
  "refund/fix",
  "order",
];

// Each Deno that is started here would ask the network for a newer version.
Deno.env.set("DENO_NO_UPDATE_CHECK", "1");

const server = new Deno.Command(Deno.execPath(), {
  args: ["task", "--quiet", "start", ...Deno.args],
  cwd: ROOT,
  stdout: "piped",
}).spawn();
let stopping = false;
const token = Deno.env.get("NODEARTIFACT_INGEST_TOKEN") ?? Deno.env.get("NODEARTIFACT_TOKEN");

/** Passes on the server's output. Gives the first URL in it, or undefined if the server ends first. */
function listeningUrl(): Promise<URL | undefined> {
  return new Promise((resolve) => {
    let text = "";
    const output = new WritableStream<string>({
      async write(chunk): Promise<void> {
        await Deno.stdout.write(new TextEncoder().encode(chunk));
        const url = /https?:\/\/[\w.[\]:-]+(?=.*\n)/.exec(text = text.slice(-1000) + chunk);
        if (url) resolve(new URL(url[0]));
      },
    });
    server.stdout.pipeThrough(new TextDecoderStream()).pipeTo(output)
      .finally(() => resolve(undefined));
  });
}

async function runExample(name: string, url: URL): Promise<boolean> {
  const { success, stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "--quiet", `examples/${name}.ts`],
    cwd: ROOT,
    stderr: "inherit",
    env: {
      OTLP_ENDPOINT: url.origin,
      ...token && {
        NODEARTIFACT_INGEST_TOKEN: token,
        OTEL_EXPORTER_OTLP_HEADERS: `authorization=${encodeURIComponent(`Bearer ${token}`)}`,
      },
    },
  }).output();
  console.log(
    `  examples/${name}.ts: ${success ? new TextDecoder().decode(stdout).trim() : "failed"}`,
  );
  return success;
}

function stop(): void {
  if (stopping) return;
  stopping = true;
  try {
    server.kill("SIGTERM");
  } catch {
    // Ctrl-C reaches the server too, and it may be gone already.
  }
}

Deno.addSignalListener("SIGINT", stop);
if (Deno.build.os !== "windows") Deno.addSignalListener("SIGTERM", stop);

const url = await listeningUrl();
let failed = false;
for (const name of EXAMPLES) {
  if (url && !stopping && !await runExample(name, url)) failed = !stopping;
}
if (url && !stopping && !failed) {
  await sendHelpDeskTraffic(url.origin, token).then(
    (sent) => console.log(`  scripts/help_desk_traffic.ts: ${sent}`),
    (error) => (failed = !stopping) && console.error(error.message),
  );
}
if (failed) stop();
else if (url && !stopping) {
  console.log(`\nOpen ${url.href} to see the runs. Ctrl-C stops the server.`);
}
const { code } = await server.status;
Deno.exit(failed ? 1 : stopping ? 0 : code);
