// The `nodeartifact` command of the npm package. It runs on Node.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import process from "node:process";
import { childCommand, FORWARDED_SIGNALS } from "./launch.ts";
import { stopWithParent } from "./parent.ts";

function fail({ message }: Error): never {
  console.error(
    `nodeartifact: Cannot start Deno: ${message.split("\n")[0]}. It is an optional dependency ` +
      "of this package, for macOS, Windows and Linux with glibc.",
  );
  process.exit(1);
}

/** Finds the executable itself, because the `deno` package's command does not forward signals. */
function findDeno(): string {
  try {
    return createRequire(import.meta.url)("deno/install_api.cjs").runInstall();
  } catch (error) {
    fail(error as Error);
  }
}

// npx runs this command in a shell and sends signals to that shell. Some shells then exit without
// forwarding the signal, so the loss of the parent has to count as one.
const { npm_lifecycle_event: event, npm_lifecycle_script: script } = process.env;
if (event === "npx" && script?.includes("nodeartifact")) stopWithParent(process.ppid);

const { args, env } = childCommand(process.pid, process.argv.slice(2));
const child = spawn(findDeno(), args, { stdio: "inherit", env: { ...process.env, ...env } });

// On Windows Ctrl-C reaches the child by itself, and `kill` would end it with no time to finish.
if (process.platform === "win32") process.on("SIGINT", () => {});
else for (const signal of FORWARDED_SIGNALS) process.on(signal, () => child.kill(signal));

child.on("error", fail).on("exit", (code, signal) => {
  // A shell stops its script only if the command itself died of the signal.
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  process.exit(code ?? 1);
});
