import { checkPrograms, manualPrograms } from "./manual.ts";
import { runDeno } from "./support.ts";

// tests/install/ runs the same programs on Node, against the installed package.
Deno.test("each program of the manual prints what it says on Deno, and is traced", (t) =>
  checkPrograms(t, manualPrograms(), (code, options) => {
    Deno.writeTextFileSync(`${options.cwd}/example.ts`, code);
    return runDeno(`${options.cwd}/example.ts`, options);
  }));
