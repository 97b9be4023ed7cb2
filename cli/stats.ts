import type { Command } from "commander";
import { searchCommand } from "./shared/search_command.ts";

export function addStatsCommands(program: Command): void {
  searchCommand(program, "stats", [
    "stats --period 7d",
    "stats --period 7d --by tool --sort p95",
    "stats service:support --by meta.plan --json",
    "stats --by model traces/",
  ]);
  searchCommand(program, "common", [
    "common status:failed --period 7d",
    "common score.thumbs:0 agent:support",
  ]);
}
