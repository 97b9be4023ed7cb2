import { once } from "node:events";
import { connect } from "node:net";
import { eventually } from "../../tests/support/wait.ts";

export interface Daemon extends AsyncDisposable {
  /** What it has written to standard error so far. */
  log(): string;
}

/** Starts a program, and waits until it listens. Use `await using`. */
export async function startDaemon(
  [program, ...args]: string[],
  port: number,
  host = "127.0.0.1",
): Promise<Daemon> {
  const child = new Deno.Command(program, { args, stdout: "null", stderr: "piped" }).spawn();
  let log = "";
  let hasEnded = false;
  const ended = child.stderr.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => void (log += text) }))
    .then(() => child.status).finally(() => hasEnded = true);
  async function stop(): Promise<void> {
    if (!hasEnded) child.kill("SIGTERM");
    await ended;
  }
  await eventually(async () => {
    if (hasEnded) return;
    const socket = connect(port, host);
    await once(socket, "connect").finally(() => socket.destroy());
  }).catch(stop);
  if (hasEnded) throw new Error(`${program} does not listen on ${host}:${port}:\n${log}`);
  return { log: () => log, [Symbol.asyncDispose]: stop };
}
