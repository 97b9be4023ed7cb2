import type { Command } from "commander";

export interface SelectionFlags {
  thread?: string;
  search?: string;
}

/** The options that name traces in place of their ids. */
export function withSelection(command: Command): Command {
  return command
    .option("--thread <id>", "every trace of a thread or session")
    .option("--search <query>", "every trace that a search finds");
}

/** The query string by which the server selects those traces. */
export function selectionQuery(
  ids: readonly string[],
  { thread, search }: SelectionFlags,
): URLSearchParams {
  const query = new URLSearchParams(ids.map((id) => ["trace", id]));
  if (thread !== undefined) query.set("thread", thread);
  if (search !== undefined) query.set("q", search);
  return query;
}
