// `deno task interop [PART…] [-- FLAGS]` runs the product against real programs of other projects.
// Each part is a folder here with a `checks.ts`, which installs what it needs. FLAGS go to
// `deno test`. The checks are not named `*_test.ts`, so that `deno task test` needs only Node.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

const root = import.meta.dirname!;
const checksOf = (part: string): string => join(root, part, "checks.ts");
const known = readdirSync(root).filter((part) => existsSync(checksOf(part)));

const firstFlag = Deno.args.findIndex((arg) => arg.startsWith("-"));
const parts = firstFlag < 0 ? Deno.args : Deno.args.slice(0, firstFlag);
const flags = Deno.args.slice(parts.length).filter((arg) => arg !== "--");
const unknown = parts.find((part) => !known.includes(part));
if (unknown !== undefined) {
  console.error(`There is no part named ${unknown}. The parts are: ${known.join(", ")}.`);
  Deno.exit(2);
}

const files = (parts.length > 0 ? parts : known).map(checksOf);
const args = ["test", "-A", "--no-check", ...flags, ...files];
Deno.exit((await new Deno.Command(Deno.execPath(), { args }).spawn().status).code);
