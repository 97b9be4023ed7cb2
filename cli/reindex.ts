import type { Command } from "commander";
import { counted, formatCount } from "../model/text/format.ts";
import type { Reindexed } from "../server/store/upkeep/reindex.ts";
import { addPlaceOptions, type Place } from "./files/place.ts";
import { callServer } from "./shared/client.ts";
import { withExamples } from "./shared/examples.ts";

const REPORT_EVERY_MS = 2000;

type Step = (from: number | undefined) => Promise<Reindexed>;

export function addReindexCommand(program: Command): void {
  withExamples(addPlaceOptions(program.command("reindex")), [
    "reindex",
    "reindex --database nodeartifact.db",
  ])
    .description("make every trace's summary again from its spans, with today's rules and prices")
    .action(({ server, database }: Place) =>
      database === undefined ? onServer(server) : inDatabase(database)
    );
}

function onServer(server: string): Promise<void> {
  return runSteps(async (from) => {
    const query = from === undefined ? "" : `?from=${from}`;
    return await (await callServer(server, `/api/v1/reindex${query}`, { method: "POST" })).json();
  });
}

async function inDatabase(database: string): Promise<void> {
  const { openStore } = await import("./files/open_store.ts");
  const { reindexSome } = await import("../server/store/upkeep/reindex.ts");
  const store = await openStore(database);
  await runSteps((from) => reindexSome(store, { all: true, from })).finally(() => store.close());
}

async function runSteps(step: Step): Promise<void> {
  let [total, reportedAt] = [0, performance.now()];
  let from: number | undefined | null;
  while (from !== null) {
    const { renewed, left, next }: Reindexed = await step(from);
    total += renewed;
    from = next;
    if (next === null || performance.now() - reportedAt < REPORT_EVERY_MS) continue;
    reportedAt = performance.now();
    console.error(`Reindexing: ${formatCount(total)} of ${formatCount(total + left)}`);
  }
  console.log(`Reindexed ${counted(total, "trace")}.`);
}
