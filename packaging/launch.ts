// What the launchers for Deno (serve.ts) and for Node (command.ts) have in common.
import { DENO_FLAGS } from "./deno_flags.ts";

/** Passed on to the child. Ctrl-C thus reaches it twice, which stops it no differently. */
export const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** What Deno needs to run the bundled command line for the launcher with this process id. */
export function childOf(
  pid: number,
  args: readonly string[],
): { args: string[]; env: Record<string, string> } {
  return {
    args: ["run", ...DENO_FLAGS, new URL("./app/launched.js", import.meta.url).href, ...args],
    env: { NODEARTIFACT_LAUNCHER_PID: `${pid}`, DENO_NO_UPDATE_CHECK: "1" },
  };
}
