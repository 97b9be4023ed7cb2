// What the launchers run: the command line, which stops if its launcher is killed outright.
import { stopWithParent } from "./parent.ts";
import { VERSION } from "./version.ts";

const launcher = Deno.env.get("NODEARTIFACT_LAUNCHER_PID");
if (launcher) stopWithParent(Number(launcher));

if (["-V", "--version"].includes(Deno.args[0])) console.log(VERSION);
else await import("../main.ts");
