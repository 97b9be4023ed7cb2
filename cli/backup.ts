import type { Command } from "commander";
import { addPlaceOptions, type Place } from "./files/place.ts";
import { withExamples } from "./shared/examples.ts";

const HELP = `
The server may keep running. FILE is a database: to restore it, serve it with --database.
From a damaged database it saves what can be read, and exits with 1.`;

export function addBackupCommand(program: Command): void {
  const command = addPlaceOptions(program.command("backup"))
    .description("write a consistent copy of the whole database")
    .argument("<file>", "a file that does not exist yet")
    .addHelpText("after", HELP)
    .action(async (file: string, place: Place) => {
      await (await import("./files/run_backup.ts")).runBackup(file, place);
    });
  withExamples(command, ["backup monday.db", "backup monday.db --database nodeartifact.db"]);
}
