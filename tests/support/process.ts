import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { DENO_FLAGS } from "../../packaging/deno_flags.ts";
import { clientFor } from "./server.ts";

/** The benchmark can time another checkout's server, such as a released one, on the same loads. */
export const MAIN = Deno.env.get("BENCH_MAIN") ??
  fileURLToPath(new URL("../../main.ts", import.meta.url));
/** Options for a test that needs /proc or prlimit. */
export const LINUX_ONLY = { ignore: Deno.build.os !== "linux" };
const V8_FLAGS = DENO_FLAGS.filter((flag) => flag.startsWith("--v8-flags"));
const RUN_MAIN = ["run", "-A", "--quiet", ...V8_FLAGS, MAIN];

/** Runs a program to its end. */
export async function run(
  [command, ...args]: string[],
  options: Deno.CommandOptions = {},
  input = "",
) {
  const child = new Deno.Command(command, {
    ...options,
    args,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const [{ code, stdout, stderr }] = await Promise.all([
    child.output(),
    new Blob([input]).stream().pipeTo(child.stdin),
  ]);
  const decoder = new TextDecoder();
  return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr) };
}

/** Runs a program, expects exit code 0, and gives its output. */
export async function succeed(command: string[], options: Deno.CommandOptions = {}, input = "") {
  const { code, stdout, stderr } = await run(command, options, input);
  assert.equal(code, 0, `${command.join(" ")}\n${stdout}\n${stderr}`);
  return stdout;
}

/** Runs the command line to its end. */
export function runCli(args: string[], options: Deno.CommandOptions = {}, input = "") {
  return run([Deno.execPath(), "run", "-A", "--quiet", MAIN, ...args], options, input);
}

/** `nodeartifact serve` as a process of its own, on a free port. Use `await using`. */
export function spawnServer(database: string, flags: string[] = [], env = {}) {
  const args = [...RUN_MAIN, "serve", "--port=0", "--database", database];
  return spawnListener(Deno.execPath(), { args: [...args, ...flags], env });
}

/**
 * Arguments for bash that run `nodeartifact serve` with a limit on the size of its files. That fails
 * writes as a full disk does, and can be lifted from outside.
 */
export function serveOnSmallDisk(database: string, kibibytes: number) {
  const script = `trap "" XFSZ; ulimit -S -f ${kibibytes}; exec "$@"`;
  const serve = ["run", "-A", "-q", MAIN, "serve", "--port=0", `--database=${database}`];
  return ["-c", script, "bash", Deno.execPath(), ...serve];
}

/** Starts a program, and waits until it prints the address that it listens on. */
export async function spawnListener(command: string, options: Deno.CommandOptions) {
  const child = new Deno.Command(command, { ...options, stdout: "piped" }).spawn();
  const address = Promise.withResolvers<string>();
  let output = "";
  const drained = (async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      const [url] = /http:\/\/\S+:\d+(?=\D)/.exec(output += text) ?? [];
      if (url) address.resolve(url);
    }
    address.reject(new Error(`${command} ended without listening: ${output}`));
  })();
  let running = true;
  const status = child.status.finally(() => running = false);
  async function kill(signal: Deno.Signal = "SIGKILL") {
    if (running) child.kill(signal);
    await drained;
    return await status;
  }
  return {
    ...clientFor(await address.promise, options.env?.NODEARTIFACT_TOKEN),
    pid: child.pid,
    /** With `stderr: "piped"`, all that it writes there until it ends. */
    readErrors: () => child.stderr.text(),
    kill,
    [Symbol.asyncDispose]: async () => void await kill("SIGTERM"),
  };
}
