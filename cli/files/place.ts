import { type Command, Option } from "commander";
import { serverOption } from "../shared/client.ts";

/** Where the traces are kept. If there is a database, the server is not used. */
export interface Place {
  server: string;
  database?: string;
}

export function addPlaceOptions(command: Command): Command {
  const database = new Option(
    "--database <location>",
    "a file or a KV Connect URL, in place of a server",
  );
  return command.addOption(serverOption()).addOption(database).hook("preAction", () => {
    // Commander's own check would also refuse a server that is named in the environment.
    if (command.opts().database !== undefined && command.getOptionValueSource("server") === "cli") {
      command.error("error: give either --server or --database, not both");
    }
  });
}
