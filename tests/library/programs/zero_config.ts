// Traces an object with no set-up. The viewer is looked for at the addresses in VIEWERS.
import { setSession, traced } from "@nodeartifact/tracing";
import process from "node:process";
import { viewerAddresses } from "../../../tracing/export/zero_config.ts";

viewerAddresses.splice(0, Infinity, ...process.env.VIEWERS!.split(" "));
setSession("early");
if (process.argv[2] === "auto") await import("@nodeartifact/tracing/auto");

@traced
class Agent {
  answer() {
    return "answered";
  }
}

console.log(new Agent().answer());
new Agent().answer();
if (process.argv[2] === "throw") throw new Error("uncaught");
