// The launchers run this module. It is the command line, but stops if its launcher gets SIGKILL.
import { stopWithParent } from "./parent.ts";

const launcher = Deno.env.get("NODEARTIFACT_LAUNCHER_PID");
if (launcher) stopWithParent(Number(launcher));

await import("../main.ts");
