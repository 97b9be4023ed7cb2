// The entry point of @nodeartifact/serve. It imports no node: module, as those slow Deno's start.
import { childCommand, FORWARDED_SIGNALS } from "./launch.ts";

const PROGRAM_FLAGS = ["-h", "--help", "-V", "--version"];

const [first] = Deno.args;
const isServeImplied = first === undefined ||
  first.startsWith("-") && !PROGRAM_FLAGS.includes(first);
const args = isServeImplied ? ["serve", ...Deno.args] : Deno.args;
const child = new Deno.Command(Deno.execPath(), childCommand(Deno.pid, args)).spawn();

// On Windows Ctrl-C reaches the child by itself, and `kill` would end it with no time to finish.
const listeners = Deno.build.os === "windows"
  ? [["SIGINT", (): void => {}] as const]
  : FORWARDED_SIGNALS.map((signal) => [signal, (): void => forward(signal)] as const);
for (const [signal, listener] of listeners) Deno.addSignalListener(signal, listener);

function forward(signal: Deno.Signal): void {
  try {
    child.kill(signal);
  } catch {
    // The child has just ended.
  }
}

const { code, signal } = await child.status;
for (const [signal, listener] of listeners) Deno.removeSignalListener(signal, listener);
// A shell stops its script only if the command itself died of the signal.
if (signal) {
  Deno.kill(Deno.pid, signal);
  // Deno handles the signal on another thread, and exiting first would hide it from the shell.
  await new Promise((resolve) => setTimeout(resolve, 2000));
}
Deno.exit(code);
