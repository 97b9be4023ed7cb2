// What the launchers run: the command line, which stops if its launcher is killed outright.
import { stopWithParent } from "./parent.ts";

const launcher = Deno.env.get("NODEARTIFACT_LAUNCHER_PID");
if (launcher) stopWithParent(Number(launcher));

await import("../main.ts");
