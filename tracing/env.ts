import process from "node:process";

/** An environment variable, or undefined if it is empty or the process may not read it. */
export function readEnv(name: string): string | undefined {
  try {
    return process.env[name]?.trim() || undefined;
  } catch {
    return undefined;
  }
}

/** The first of `names` that holds a number above zero. */
export function readPositiveEnv(...names: string[]): number | undefined {
  return names.map((name) => Number(readEnv(name))).find((value) => value > 0 && value < 2 ** 31);
}
