// After an uncaught error or `process.exit()` the event loop never turns again, and that run's trace
// is the one most wanted. These requests run on a worker's loop while the main thread waits.
import { Worker } from "node:worker_threads";
import { type Defer, DeliveryError } from "../exporter.ts";
import { exitTimeoutMs, exportTimeoutMs } from "../timeouts.ts";
import { type Answer, expectSuccess, type Outgoing, tlsOptions, VIEWER_HEADER } from "./request.ts";

/** The steps of a request. The worker writes each to shared memory, and finally the HTTP status. */
const STEP = { starting: 0, connecting: 1, handshake: 2, sending: 3, failed: 4 };

const REQUEST = `
  const { url, headers, body, tls, shared } = require("node:worker_threads").workerData;
  const report = (step) => {
    Atomics.store(shared, 0, step);
    Atomics.notify(shared, 0);
  };
  const isTls = url.startsWith("https:");
  require(isTls ? "node:https" : "node:http")
    .request(url, { method: body ? "POST" : "GET", headers, ...tls })
    .on("socket", (socket) => socket
      .once("connect", () => report(isTls ? ${STEP.handshake} : ${STEP.sending}))
      .once("secureConnect", () => report(${STEP.sending})))
    .on("response", (answer) => {
      shared[1] = answer.headers["${VIEWER_HEADER}"] === "1" ? 1 : 0;
      report(answer.statusCode);
    })
    .on("error", () => Atomics.load(shared, 0) < ${STEP.failed} && report(${STEP.failed}))
    .end(body);
  report(${STEP.connecting});
`;

/**
 * Starts a request, and gives a function that blocks until the answer comes. The answer has no
 * body, and is undefined if none came.
 */
export function startBlockingRequest({ url, headers, body }: Outgoing): () => Answer | undefined {
  const shared = new Int32Array(new SharedArrayBuffer(8));
  const tls = url.protocol === "https:" ? tlsOptions() : {};
  const workerData = { url: url.href, headers, body, tls, shared };
  new Worker(REQUEST, { eval: true, workerData, execArgv: [] }).unref();
  return () => waitForAnswer(shared);
}

/** Starts a request, and passes `defer` a function that blocks until it has succeeded. */
export function deferRequest(outgoing: Outgoing, defer: Defer): void {
  const wait = startBlockingRequest(outgoing);
  defer(() => {
    const answer = wait();
    if (!answer) throw new DeliveryError("silent", "no answer before the process ended");
    expectSuccess(answer);
  });
}

function waitForAnswer(shared: Int32Array): Answer | undefined {
  for (let step = STEP.starting; step !== STEP.failed; step = Atomics.load(shared, 0)) {
    if (step > STEP.failed) {
      return { status: step, fromViewer: shared[1] === 1, body: new Uint8Array() };
    }
    const isBrief = step === STEP.connecting || step === STEP.sending;
    const timeoutMs = isBrief ? exitTimeoutMs() : exportTimeoutMs();
    if (Atomics.wait(shared, 0, step, timeoutMs) === "timed-out") return undefined;
  }
}
