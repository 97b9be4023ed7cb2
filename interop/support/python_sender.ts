import { dirname, join } from "node:path";
import { run } from "../../tests/support/process.ts";
import { pythonWith } from "./python.ts";

const PACKAGES = ["opentelemetry-distro==0.67b1", "opentelemetry-exporter-otlp-proto-grpc==1.46.1"];

/**
 * Runs a program under Python's OpenTelemetry distribution, which sends traces, logs and metrics
 * by gRPC unless it is told otherwise. Returns its standard error, with the exporters' warnings.
 *
 * @param settings Variables, without `OTEL_EXPORTER_OTLP_`.
 */
export async function sendFromPython(
  settings: { ENDPOINT: string } & Record<string, string>,
  spans: number,
): Promise<string> {
  const python = await pythonWith("grpc", PACKAGES);
  const env = Object.fromEntries(
    Object.entries(settings).map(([name, value]) => [`OTEL_EXPORTER_OTLP_${name}`, value]),
  );
  const launcher = join(dirname(python), "opentelemetry-instrument");
  const program = join(import.meta.dirname!, "python_sender.py");
  const { code, stderr } = await run([launcher, python, program, String(spans)], {
    env: { ...env, no_proxy: "127.0.0.1,127.0.0.2" },
  });
  if (code !== 0) throw new Error(`The Python program failed: ${stderr}`);
  return stderr;
}
