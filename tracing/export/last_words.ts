// After an uncaught error or `process.exit()` the event loop never turns again, and that run's trace
// is the one most wanted. These requests run on a worker's loop while the main thread waits.
import { Worker } from "node:worker_threads";
import { type Outgoing, tlsOptions, VIEWER_HEADER } from "./http.ts";

/** How long the process waits, over all such requests, without one of them succeeding. */
const PATIENCE_MS = 1500;

const REQUEST = `
  const { url, headers, body, tls, outcome } = require("node:worker_threads").workerData;
  const report = (status, fromViewer) => {
    outcome[1] = fromViewer ? 1 : 0;
    Atomics.store(outcome, 0, status);
    Atomics.notify(outcome, 0);
  };
  require(url.startsWith("https:") ? "node:https" : "node:http")
    .request(url, { method: body ? "POST" : "GET", headers, ...tls })
    .on("response", (answer) => report(answer.statusCode, answer.headers["${VIEWER_HEADER}"] === "1"))
    .on("error", () => report(-1))
    .end(body);
`;

let deadline: number | undefined;

/** Posts before it returns, or throws. */
export function postNow(outgoing: Outgoing): void {
  const [status] = requestNow(outgoing);
  if (status >= 200 && status < 300) return void (deadline = undefined);
  throw new Error(status > 0 ? `status ${status}` : "no answer before the process ended");
}

/** Whether the viewer answers at `url`. */
export function probeNow(url: URL): boolean {
  return requestNow({ url })[1] === 1;
}

/** The answer's status, which is 0 or less if there was none, and 1 if it came from the viewer. */
function requestNow({ url, headers, body }: Outgoing): Int32Array {
  deadline ??= performance.now() + PATIENCE_MS;
  const outcome = new Int32Array(new SharedArrayBuffer(8));
  const tls = url.protocol === "https:" ? tlsOptions() : {};
  const workerData = { url: url.href, headers, body, tls, outcome };
  new Worker(REQUEST, { eval: true, workerData, execArgv: [] }).unref();
  Atomics.wait(outcome, 0, 0, Math.max(0, deadline - performance.now()));
  return outcome;
}
