import type { Command } from "commander";
import { printable } from "../../model/text/printable.ts";

/** The version that Deno Deploy runs. */
const OLDEST_DENO = "2.5.0";

/** Runs a command line. A failure is one line and exit code 1, unless the command has set another. */
export async function run(program: Command, args: readonly string[]): Promise<void> {
  // Container files pass on a variable that is not set as an empty one.
  for (const [name, value] of Object.entries(Deno.env.toObject())) {
    if (name.startsWith("NODEARTIFACT_") && value === "") Deno.env.delete(name);
  }
  // Any command that reads spans by itself works out their cost.
  program.hook("preAction", async (_, command) => {
    const path = command.opts().prices ?? Deno.env.get("NODEARTIFACT_PRICES");
    if (path !== undefined) (await import("./price_file.ts")).usePriceFile(path);
  });
  try {
    if (Deno.version.deno.localeCompare(OLDEST_DENO, "en", { numeric: true }) < 0) {
      throw new Error(`This is Deno ${Deno.version.deno}, and ${OLDEST_DENO} or later is needed.`);
    }
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    console.error(`nodeartifact: ${printable((error as Error).message)}`);
    Deno.exit(Deno.exitCode || 1);
  }
}
