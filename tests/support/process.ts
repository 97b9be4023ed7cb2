import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { DENO_FLAGS } from "../../packaging/deno_flags.ts";
import { clientFor } from "./server.ts";

/** The program's entry point. With BENCH_MAIN the benchmark times another checkout's instead. */
export const MAIN = Deno.env.get("BENCH_MAIN") ??
  fileURLToPath(new URL("../../main.ts", import.meta.url));
/** Options for a test that needs /proc or prlimit. */
export const LINUX_ONLY = { ignore: Deno.build.os !== "linux" };
const V8_FLAGS = DENO_FLAGS.filter((flag) => flag.startsWith("--v8-flags"));

/** The arguments with which Deno runs the command line, with the heap settings of the packages. */
export function cliArgs(args: string[], denoFlags = V8_FLAGS) {
  return ["run", "-A", "--quiet", ...denoFlags, MAIN, ...args];
}

export const serveArgs = (database: string) => ["serve", "--port=0", "--database", database];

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

/** Runs a program, expects exit code 0, and returns its standard output. */
export async function succeed(command: string[], options: Deno.CommandOptions = {}, input = "") {
  const { code, stdout, stderr } = await run(command, options, input);
  assert.equal(code, 0, `${command.join(" ")}\n${stdout}\n${stderr}`);
  return stdout;
}

/** The path of another version of Deno, which npm installs if need be. */
export async function findDeno(version: string) {
  const command = ["npx", "--yes", `deno@${version}`, "eval", "console.log(Deno.execPath())"];
  return (await succeed(command, { cwd: Deno.env.get("HOME") })).trim();
}

/** Runs the command line to its end. */
export function runCli(args: string[], options: Deno.CommandOptions = {}, input = "") {
  return run([Deno.execPath(), ...cliArgs(args)], options, input);
}

/** Starts `nodeartifact serve` in a process of its own, on a free port. Use `await using`. */
export function spawnServer(database: string, flags: string[] = [], env = {}) {
  const args = cliArgs([...serveArgs(database), ...flags]);
  return spawnListener(Deno.execPath(), { args, env });
}

/**
 * Arguments for bash that run `nodeartifact serve` with a limit on the size of its files. A write
 * past the limit fails as on a full disk, and `prlimit` can lift the limit while the server runs.
 */
export function serveOnSmallDisk(database: string, kibibytes: number) {
  const script = `trap "" XFSZ; ulimit -S -f ${kibibytes}; exec "$@"`;
  return ["-c", script, "bash", Deno.execPath(), ...cliArgs(serveArgs(database))];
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
  /** Sends a signal, and waits until the program and all its children have closed their output. */
  async function kill(signal: Deno.Signal = "SIGKILL") {
    if (running) child.kill(signal);
    await drained;
    return await status;
  }
  return {
    ...clientFor(await address.promise, options.env?.NODEARTIFACT_TOKEN),
    pid: child.pid,
    /** All that the program writes to standard error until it ends. Needs `stderr: "piped"`. */
    readErrors: () => child.stderr.text(),
    kill,
    [Symbol.asyncDispose]: async () => void await kill("SIGTERM"),
  };
}
