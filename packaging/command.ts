// The `nodeartifact` command of the npm package. It runs on Node.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import process from "node:process";
import { childOf, SIGNALS } from "./launch.ts";
import { stopWithParent } from "./parent.ts";

function fail({ message }: Error): never {
  console.error(
    `nodeartifact: Cannot start Deno: ${message.split("\n")[0]}. It is an optional dependency ` +
      "of this package, for macOS, Windows and Linux with glibc.",
  );
  process.exit(1);
}

/** The executable itself: the `deno` package's command is a wrapper that passes on no signal. */
function findDeno(): string {
  try {
    return createRequire(import.meta.url)("deno/install_api.cjs").runInstall();
  } catch (error) {
    fail(error as Error);
  }
}

// npx passes a signal to the shell that it runs this command in, and some shells just die of it.
const { npm_lifecycle_event: event, npm_lifecycle_script: script } = process.env;
if (event === "npx" && script?.includes("nodeartifact")) stopWithParent(process.ppid);

const { args, env } = childOf(process.pid, process.argv.slice(2));
const child = spawn(findDeno(), args, { stdio: "inherit", env: { ...process.env, ...env } });

// Windows tells every process of the console itself, and its `kill` allows no time to finish.
if (process.platform === "win32") process.on("SIGINT", () => {});
else for (const signal of SIGNALS) process.on(signal, () => child.kill(signal));

child.on("error", fail).on("exit", (code, signal) => {
  // A shell stops its script only if the command itself died of the signal.
  if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  process.exit(code ?? 1);
});
