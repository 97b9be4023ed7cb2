// What the launchers for Deno (serve.ts) and for Node (command.ts) have in common.
import { DENO_FLAGS } from "./deno_flags.ts";

const LAZY_IMPORTS = "--unstable-lazy-dynamic-imports";

/** The child gets Ctrl-C twice, from the terminal and from the launcher. That does no harm. */
export const FORWARDED_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;

/** The arguments and variables with which a launcher, whose process id is `pid`, starts Deno. */
export function childCommand(
  pid: number,
  args: readonly string[],
): { args: string[]; env: Record<string, string> } {
  const app = new URL("./app/launched.js", import.meta.url);
  // From a registry, a lazy import would download each route on first use, and fail when offline.
  const flags = DENO_FLAGS.filter((flag) => app.protocol === "file:" || flag !== LAZY_IMPORTS);
  return {
    args: ["run", ...flags, app.href, ...args],
    env: { NODEARTIFACT_LAUNCHER_PID: `${pid}`, DENO_NO_UPDATE_CHECK: "1" },
  };
}
