// What the launchers for Deno (serve.ts) and for Node (command.ts) have in common.
import { DENO_FLAGS } from "./deno_flags.ts";

/** The child gets Ctrl-C twice, from the terminal and from the launcher. That does no harm. */
export const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** The arguments and variables with which a launcher, whose process id is `pid`, starts Deno. */
export function childCommand(
  pid: number,
  args: readonly string[],
): { args: string[]; env: Record<string, string> } {
  return {
    args: ["run", ...DENO_FLAGS, new URL("./app/launched.js", import.meta.url).href, ...args],
    env: { NODEARTIFACT_LAUNCHER_PID: `${pid}`, DENO_NO_UPDATE_CHECK: "1" },
  };
}
