import { Command } from "commander";
import { manifest } from "./build/manifest.ts";
import { addBackupCommand } from "./cli/backup.ts";
import { addDatasetCommand } from "./cli/dataset.ts";
import { addDeleteCommand } from "./cli/delete.ts";
import { addDiffCommand } from "./cli/diff.ts";
import { addDoctorCommand } from "./cli/doctor.ts";
import { addErrorsCommand } from "./cli/errors.ts";
import { addExportCommand } from "./cli/export.ts";
import { addImportCommand } from "./cli/import.ts";
import { addListCommand } from "./cli/list.ts";
import { addMcpCommand } from "./cli/mcp.ts";
import { addReindexCommand } from "./cli/reindex.ts";
import { addRerunCommand } from "./cli/rerun.ts";
import { addSearchCommand } from "./cli/search.ts";
import { addServeCommand } from "./cli/serve.ts";
import { addShowCommand } from "./cli/show.ts";
import { addStatsCommands } from "./cli/stats.ts";
import { run } from "./cli/shared/run.ts";
import { VERSION } from "./packaging/version.ts";

const program = new Command("nodeartifact").description("See what an AI agent did, and why.")
  .version(VERSION);

// Each command loads what it needs only when it runs.
addServeCommand(program, manifest, Deno.env.get("DENO_DEPLOY") === "true");
addDoctorCommand(program);
addListCommand(program);
addSearchCommand(program);
addShowCommand(program);
addErrorsCommand(program);
addDiffCommand(program);
addStatsCommands(program);
addRerunCommand(program);
addImportCommand(program);
addExportCommand(program, manifest.assets);
addBackupCommand(program);
addDatasetCommand(program);
addDeleteCommand(program);
addReindexCommand(program);
addMcpCommand(program);

await run(program, Deno.args);
