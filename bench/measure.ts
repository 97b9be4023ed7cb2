import { readFileSync, statSync } from "node:fs";
import type { spawnServer } from "../tests/support/process.ts";

export type Server = Awaited<ReturnType<typeof spawnServer>>;

/** Returns the text of a response, and throws if the request failed. */
export async function get(server: Server, path: string, init?: RequestInit): Promise<string> {
  const response = await fetch(server.url + path, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text.slice(0, 200)}`);
  return text;
}

export interface Figure {
  name: string;
  value: number;
  unit: string;
}

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) =>
    a - b
  )[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

export async function milliseconds(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** Runs an action several times, passing it the number of the turn, and returns its median time. */
export async function timed(
  name: string,
  turns: number,
  action: (turn: number) => Promise<unknown>,
): Promise<Figure> {
  const times: number[] = [];
  for (let turn = 0; turn < turns; turn++) times.push(await milliseconds(() => action(turn)));
  return { name, value: median(times), unit: "ms" };
}

/** A process's resident memory now, and at its peak, in MB. Linux only. */
export function memoryOf(pid: number): { now: number; peak: number } {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const megabytes = (field: string): number =>
    Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)![1]) * 1024 / 1e6;
  return { now: megabytes("VmRSS"), peak: megabytes("VmHWM") };
}

/** The processor time that a process has used, on all its threads. Linux only. */
export function cpuMsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** The size of a database file together with its write-ahead log. */
export function bytesOnDisk(database: string): number {
  return statSync(database).size +
    (statSync(`${database}-wal`, { throwIfNoEntry: false })?.size ?? 0);
}

export function printFigure({ name, value, unit }: Figure): void {
  const digits = value.toLocaleString("en", { maximumSignificantDigits: 3 });
  console.log(`  ${name.padEnd(64)} ${digits.padStart(10)} ${unit}`);
}
