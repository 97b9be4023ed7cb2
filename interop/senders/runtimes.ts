// How a program in `programs/` is installed and started.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { pythonWith } from "../support/python.ts";
import { installOnce, NICE, runStep, toolFolder } from "../support/tools.ts";

export const PROGRAMS = join(import.meta.dirname!, "programs");

/** Installs what a program needs, and gives the command that starts it. */
export type Runtime = () => Promise<string[]>;

const SDK = "opentelemetry-sdk";

/** OpenTelemetry's SDK and exporter are always installed. A requirement may pin the SDK's version. */
export function python(name: string, ...requirements: string[]): Runtime {
  const sdk = requirements.find((one) => one.startsWith(`${SDK}==`)) ?? `${SDK}==1.45.2`;
  const otel = [sdk, sdk.replace(SDK, "opentelemetry-exporter-otlp-proto-http")];
  return async () => [
    await pythonWith(name, [...requirements, ...otel]),
    join(PROGRAMS, `with_${name.replaceAll("-", "_")}.py`),
  ];
}

export function node(name: string, ...packages: string[]): Runtime {
  return async () => {
    const cwd = toolFolder(`node-${name}`);
    const npm = ["npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "--no-fund"];
    await installOnce(cwd, packages, () => runStep([...NICE, ...npm, ...packages], { cwd }));
    // Node looks for packages beside the program.
    const program = `with_${name}.mjs`;
    for (const file of [program, "loopback.mjs"]) cpSync(join(PROGRAMS, file), join(cwd, file));
    return ["node", join(cwd, program)];
  };
}

export function maven(name: string, mainClass: string, ...sources: string[]): Runtime {
  return async () => {
    const cwd = toolFolder(`java-${name}`);
    cpSync(join(PROGRAMS, name), cwd, { recursive: true });
    const texts = ["pom.xml", ...sources].map((file) => Deno.readTextFileSync(join(cwd, file)));
    const mvn = ["mvn", "-q", "-B", "clean", "compile", "dependency:copy-dependencies"];
    await installOnce(cwd, texts, () => runStep([...NICE, ...mvn], { cwd }));
    const path = ["classes", "dependency/*"].map((part) => join(cwd, "target", part)).join(":");
    return ["java", "-XX:TieredStopAtLevel=1", "-cp", path, mainClass];
  };
}
