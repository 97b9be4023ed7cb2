// A SIGINT listener on the main thread runs only when the event loop turns, so Ctrl-C could no longer
// end a program that is stuck in synchronous code. A worker thread listens in its place.
import { Worker } from "node:worker_threads";

/** The cells of the memory that the two threads share. */
const [WANTED, LISTENING, SIGNAL] = [0, 1, 2];
/** The values of the `SIGNAL` cell after 0: the worker got a signal, and the main thread took it. */
const [RECEIVED, TAKEN] = [1, 2];

/** A main thread that does not react within this time is busy, and the process ends unflushed. */
const BUSY_AFTER_MS = 500;
/** How long the main thread waits for the worker to start or stop listening. */
const SWITCH_TIMEOUT_MS = 2000;

// The worker stops listening as soon as it gets a signal, so a second Ctrl-C ends the process at
// once. Node gives workers no signals, but SIGINT does interrupt a script run with `breakOnSigint`.
const SOURCE = `
  const { parentPort, workerData: shared } = require("node:worker_threads");
  const deno = globalThis.Deno;
  const report = (isListening) => {
    Atomics.store(shared, ${LISTENING}, isListening);
    Atomics.notify(shared, ${LISTENING});
  };
  const stop = () => {
    deno?.removeSignalListener("SIGINT", onSignal);
    report(0);
  };
  const onSignal = () => {
    Atomics.store(shared, ${SIGNAL}, ${RECEIVED});
    stop();
    parentPort.postMessage(null);
    if (Atomics.wait(shared, ${SIGNAL}, ${RECEIVED}, ${BUSY_AFTER_MS}) === "timed-out") {
      process.kill(process.pid, "SIGINT");
    }
  };
  globalThis.waitWhileWanted = () => {
    report(1);
    Atomics.wait(shared, ${WANTED}, 1);
  };
  parentPort.on("message", (isWanted) => {
    if (!isWanted) return stop();
    if (deno) {
      deno.addSignalListener("SIGINT", onSignal);
      return report(1);
    }
    try {
      require("node:vm").runInThisContext("waitWhileWanted()", { breakOnSigint: true });
    } catch {
      onSignal();
    }
  });
`;

/** Listens for one SIGINT on a worker thread, which is started when it is first needed. */
export class SigintWorker {
  readonly #shared = new Int32Array(new SharedArrayBuffer(12));
  readonly #onSignal: () => void;
  #worker: Worker | undefined;

  /** `onSignal` is called on the main thread, and must end the process. */
  constructor(onSignal: () => void) {
    this.#onSignal = onSignal;
  }

  /** Starts or stops listening, and blocks until the worker has done so. */
  setListening(isWanted: boolean): void {
    const shared = this.#shared;
    const wanted = Number(isWanted);
    if (Atomics.exchange(shared, WANTED, wanted) === wanted) return;
    Atomics.notify(shared, WANTED);
    (this.#worker ??= this.#start()).postMessage(isWanted);
    Atomics.wait(shared, LISTENING, 1 - wanted, SWITCH_TIMEOUT_MS);
  }

  /** Calls `onSignal` now, if a signal has come that the main thread has not yet handled. */
  handlePending(): void {
    if (Atomics.compareExchange(this.#shared, SIGNAL, RECEIVED, TAKEN) !== RECEIVED) return;
    Atomics.notify(this.#shared, SIGNAL);
    this.#onSignal();
  }

  #start(): Worker {
    const worker = new Worker(SOURCE, { eval: true, workerData: this.#shared, execArgv: [] });
    // If the worker fails, Ctrl-C ends the process as it would without tracing.
    worker.on("message", () => this.handlePending()).on("error", () => {}).unref();
    return worker;
  }
}
