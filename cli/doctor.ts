import type { Command } from "commander";
import { serverOption } from "./shared/client.ts";
import { withExamples } from "./shared/examples.ts";

export function addDoctorCommand(program: Command): void {
  withExamples(program.command("doctor"), ["doctor", "doctor --server https://traces.example.com"])
    .description("find out why no traces appear; run it in your agent's environment")
    .addOption(serverOption())
    .action(async ({ server }: { server: string }, command: Command) => {
      const { diagnose } = await import("./doctor/diagnose.ts");
      const { formatFindings } = await import("./doctor/finding.ts");
      const isServerNamed = command.getOptionValueSource("server") !== "default";
      const findings = await diagnose(server, isServerNamed);
      console.log(formatFindings(findings));
      if (findings.some(({ level }) => level === "problem")) Deno.exitCode = 1;
    });
}
