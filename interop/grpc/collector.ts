import { join } from "node:path";
import { freePort } from "../../tests/support/http.ts";
import { type Daemon, startDaemon } from "../support/daemon.ts";
import { installOnce, NICE, runStep, toolFolder } from "../support/tools.ts";

const MODULES = [
  "otelcol@v0.166.0",
  "exporter/otlpexporter@v0.167.0",
  "receiver/otlpreceiver@v1.73.0",
  "confmap/provider/fileprovider@v1.72.0",
].map((name) => `go.opentelemetry.io/collector/${name}`);

/** Neither Debian nor conda-forge has the Collector, so Go builds it. */
async function build(): Promise<string> {
  const cwd = toolFolder("collector");
  const source = await Deno.readTextFile(join(import.meta.dirname!, "collector.go"));
  await installOnce(cwd, [...MODULES, source], async () => {
    await Deno.writeTextFile(join(cwd, "main.go"), source);
    const required = MODULES.map((name) => `require ${name.replace("@", " ")}\n`).join("");
    await Deno.writeTextFile(join(cwd, "go.mod"), `module collector\n${required}`);
    await runStep(["go", "mod", "tidy"], { cwd });
    await runStep([...NICE, "go", "build", "-o", "otelcol"], { cwd });
  });
  return join(cwd, "otelcol");
}

/** A Collector that takes OTLP/gRPC at `url`, and passes it on with its exporter's defaults. */
export async function startCollector(
  folder: string,
  endpoint: string,
  token: string,
): Promise<Daemon & { url: string }> {
  const program = await build();
  const port = freePort();
  const pipeline = { receivers: ["otlp"], exporters: ["otlp_grpc"] };
  const config = join(folder, "collector.json");
  await Deno.writeTextFile(
    config,
    JSON.stringify({
      receivers: {
        otlp: { protocols: { grpc: { endpoint: `127.0.0.1:${port}`, max_recv_msg_size_mib: 32 } } },
      },
      exporters: {
        otlp_grpc: {
          endpoint,
          tls: { insecure: true },
          headers: { authorization: `Bearer ${token}` },
          // This is so short that any longer wait must be one that the server has asked for.
          retry_on_failure: { initial_interval: "10ms" },
        },
      },
      service: {
        telemetry: { metrics: { level: "none" } },
        pipelines: { traces: pipeline, logs: pipeline, metrics: pipeline },
      },
    }),
  );
  const daemon = await startDaemon([program, "--config", config], port);
  return { ...daemon, url: `http://127.0.0.1:${port}` };
}
