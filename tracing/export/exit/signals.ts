// Flushes when SIGINT or SIGTERM is about to end the process, which then dies of that signal as it
// would have. While the program has a handler of its own, the signal is left to that handler.
import process from "node:process";
import { isMainThread } from "node:worker_threads";
import { deno } from "../../env.ts";
import { replaceMethod } from "../../replace_method.ts";
import { guarded } from "../../warn.ts";
import { SigintWorker } from "./sigint_worker.ts";

type Signal = "SIGINT" | "SIGTERM";

/** Windows cannot raise a signal again, and on Node only the main thread gets signals. */
const CAN_LISTEN = process.platform !== "win32" && isMainThread;

/** Calls a function just before a signal ends the process. */
export class SignalWatcher {
  readonly #beforeDying: () => void;
  readonly #sigint = new SigintWorker(() => process.kill(process.pid, "SIGINT"));
  #isInstalled = false;
  #isWatchingSigterm = false;
  #isProbing = false;

  constructor(beforeDying: () => void) {
    this.#beforeDying = beforeDying;
  }

  /** Starts to watch both signals, unless it is watching. */
  start(): void {
    if (this.#isWatchingSigterm || !CAN_LISTEN) return;
    this.#isWatchingSigterm = true;
    guarded("listen for signals", () => {
      // It runs first and removes itself, so a handler that counts the listeners does not count it.
      process.prependListener("SIGTERM", this.#onSigterm);
      if (this.#isInstalled) return;
      this.#isInstalled = true;
      this.#watchKill();
      this.#watchSigintHandlers();
      this.#listenUnlessHandled();
    });
  }

  /** Removes the listener for SIGTERM until the next `start()`. */
  stopWatchingSigterm(): void {
    process.off("SIGTERM", this.#onSigterm);
    this.#isWatchingSigterm = false;
  }

  /** Lets a Ctrl-C that has already come end the process, in place of an exit that is under way. */
  dieIfInterrupted(): void {
    this.#sigint.handlePending();
  }

  readonly #onSigterm = (): void => {
    process.off("SIGTERM", this.#onSigterm);
    if (!this.#hasHandler("SIGTERM")) process.kill(process.pid, "SIGTERM");
  };

  /** A handler often ends the process by removing itself and sending the signal again. */
  #watchKill(): void {
    for (const runtime of deno ? [process, deno] : [process]) {
      replaceMethod(runtime, "kill", (kill, args) => {
        const [pid, signal = "SIGTERM"] = args;
        if (pid === process.pid && (signal === "SIGINT" || signal === "SIGTERM")) {
          if (signal === "SIGINT") this.#sigint.setListening(false);
          else process.off("SIGTERM", this.#onSigterm);
          if (!this.#hasHandler(signal)) guarded("send the last spans", this.#beforeDying);
        }
        return kill(...args);
      });
    }
  }

  /** The worker listens only while the program has no handler for SIGINT. */
  #watchSigintHandlers(): void {
    const beforeAdding = (name: unknown): void => {
      if (name === "SIGINT" && !this.#isProbing) this.#sigint.setListening(false);
    };
    const afterRemoving = (name: unknown): void => {
      if (name === "SIGINT" && !this.#isProbing) this.#listenUnlessHandled();
    };
    if (!deno) {
      // Node installs and removes its native handler in its own listeners for these two events.
      process.prependListener("newListener" as Signal, beforeAdding);
      return void process.on("removeListener", afterRemoving);
    }
    // On Deno, `process.on()` calls these two functions as well.
    replaceMethod(deno, "addSignalListener", (add, args) => {
      beforeAdding(args[0]);
      add(...args);
    });
    replaceMethod(deno, "removeSignalListener", (remove, args) => {
      remove(...args);
      afterRemoving(args[0]);
    });
  }

  #listenUnlessHandled(): void {
    guarded("listen for Ctrl-C", () => this.#sigint.setListening(!this.#hasHandler("SIGINT")));
  }

  #hasHandler(signal: Signal): boolean {
    // The runner tsx has a handler too, and hides it from `listenerCount()`.
    if (!deno) return process.rawListeners(signal).length > 0;
    // Deno does not list its listeners, but it opens a resource for the first one of each signal.
    const before = countSignalResources();
    const probe = (): void => {};
    this.#isProbing = true;
    deno.addSignalListener(signal, probe);
    const hadListener = countSignalResources() === before;
    deno.removeSignalListener(signal, probe);
    this.#isProbing = false;
    return hadListener;
  }
}

function countSignalResources(): number {
  const resources = deno?.[deno.internal]?.core?.resources?.() ?? {};
  return Object.values(resources).filter((name) => name === "signal").length;
}
