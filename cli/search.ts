import type { Command } from "commander";
import { searchCommand } from "./shared/search_command.ts";

export function addSearchCommand(program: Command): void {
  searchCommand(program, "search", [
    "search refund status:failed",
    'search text:"out of stock" -service:staging',
    "search 'duration>5s' after:2h",
    "search user:u-1042 --sort cost",
    "search refund traces/",
  ]);
}
