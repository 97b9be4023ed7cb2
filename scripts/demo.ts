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
let isStopping = false;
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
  if (isStopping) return;
  isStopping = true;
  try {
    server.kill("SIGTERM");
  } catch {
    // Ctrl-C reaches the server too, and it may be gone already.
  }
}

Deno.addSignalListener("SIGINT", stop);
if (Deno.build.os !== "windows") Deno.addSignalListener("SIGTERM", stop);

/** Returns whether all the runs were sent. */
async function fill(url: URL): Promise<boolean> {
  for (const name of EXAMPLES) {
    if (isStopping || !await runExample(name, url)) return false;
  }
  try {
    console.log(`  scripts/help_desk_traffic.ts: ${await sendHelpDeskTraffic(url.origin, token)}`);
    return true;
  } catch (error) {
    if (!isStopping) console.error((error as Error).message);
    return false;
  }
}

const url = await listeningUrl();
// After Ctrl-C an example may fail only because the server has gone.
const hasFailed = url !== undefined && !await fill(url) && !isStopping;
if (hasFailed) stop();
else if (url && !isStopping) {
  console.log(`\nOpen ${url.href} to see the runs. Ctrl-C stops the server.`);
}
const { code } = await server.status;
Deno.exit(hasFailed ? 1 : isStopping ? 0 : code);
