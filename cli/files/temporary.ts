import { rmSync } from "node:fs";
import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
const paths = new Set<string>();
const listeners = SIGNALS.map((signal) => ({
  signal,
  end(): void {
    paths.forEach(remove);
    Deno.exit(128 + constants.signals[signal]);
  },
}));

/** Removes a file or folder on disposal, and also if the command is stopped before that. */
export function temporary(path: string): Disposable {
  if (paths.size === 0) listeners.forEach(({ signal, end }) => Deno.addSignalListener(signal, end));
  paths.add(path);
  return {
    [Symbol.dispose](): void {
      remove(path);
      paths.delete(path);
      if (paths.size > 0) return;
      listeners.forEach(({ signal, end }) => Deno.removeSignalListener(signal, end));
    },
  };
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
