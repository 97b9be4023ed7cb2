import process from "node:process";
import { deno } from "../env.ts";
import { guarded } from "../warn.ts";

/**
 * Calls `flushAtExit` when SIGTERM is about to end the process, which then dies of it as it would
 * have. A program that handles the signal itself is left alone. SIGINT is not caught, because a
 * listener would keep Ctrl-C from ending a busy loop. Returns a function that stops listening.
 */
export function beforeSigterm(flushAtExit: () => void): () => void {
  const stop = (): void => void process.off("SIGTERM", listener);
  const listener = (): void => {
    const watched = denoSignals();
    stop();
    const isHandled = watched ? denoSignals() === watched : process.listenerCount("SIGTERM") > 0;
    if (isHandled) return;
    flushAtExit();
    process.kill(process.pid, "SIGTERM");
  };
  // First in line and gone at once, so that a handler which counts its peers does not count this.
  if (process.platform !== "win32") {
    guarded("listen for SIGTERM", () => process.prependListener("SIGTERM", listener));
  }
  return stop;
}

/** How many signals Deno watches. Nothing public tells of `Deno.addSignalListener`'s listeners. */
function denoSignals(): number {
  const resources = deno?.[deno.internal]?.core?.resources?.() ?? {};
  return Object.values(resources).filter((name) => name === "signal").length;
}
