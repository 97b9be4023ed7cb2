import process from "node:process";

/** The parts of the `Deno` namespace that the `node:` modules have no equivalent for. */
interface Runtime {
  exitCode: number;
  env: { toObject(): Record<string, string> };
  permissions: {
    querySync(
      wanted: { name: "read"; path: URL } | { name: "env"; variable?: string },
    ): { state: string };
  };
  addSignalListener(signal: string, listener: () => void): void;
  removeSignalListener(signal: string, listener: () => void): void;
  internal: symbol;
  [internal: symbol]: { core?: { resources?(): Record<number, string> } } | undefined;
}

/** Undefined on Node. */
export const deno: Runtime | undefined = (globalThis as unknown as { Deno?: Runtime }).Deno;

/** An environment variable, or undefined if it is empty or the process may not read it. */
export function readEnv(name: string): string | undefined {
  try {
    return process.env[name]?.trim() || undefined;
  } catch {
    return undefined;
  }
}

/** Reads `OTEL_EXPORTER_OTLP_TRACES_{name}`, or else `OTEL_EXPORTER_OTLP_{name}`. */
export function readOtlpEnv(name: string): string | undefined {
  return readEnv(`OTEL_EXPORTER_OTLP_TRACES_${name}`) ?? readEnv(`OTEL_EXPORTER_OTLP_${name}`);
}

/** The first of `names` that holds a number above zero. */
export function readPositiveEnv(...names: string[]): number | undefined {
  return names.map((name) => Number(readEnv(name))).find((value) => value > 0 && value < 2 ** 31);
}

/** The first of `names` that holds a whole number, zero included. */
export function readLimitEnv(...names: string[]): number | undefined {
  return names.map((name) => Number(readEnv(name)))
    .find((value) => Number.isInteger(value) && value >= 0);
}
