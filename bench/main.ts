import { cpus } from "node:os";
import { Argument, Command, Option } from "commander";
import { ALL_DIALECTS, type Dialect } from "./dialects.ts";
import { type Figure, printFigure } from "./measure.ts";

interface Settings {
  seed: number;
  spans: number;
  url?: string;
  dialect?: Dialect;
}

type Section = (settings: Settings) => Promise<Figure[]>;

const USUAL: Record<string, Section> = {
  conversations: async ({ seed, dialect, url }) =>
    (await import("./conversation_load.ts")).benchConversations(
      seed,
      dialect ? [dialect] : ALL_DIALECTS,
      url,
    ),
  grpc: async ({ seed, dialect = ALL_DIALECTS[0] }) =>
    (await import("./grpc.ts")).benchGrpc(seed, dialect),
  baseline: async ({ seed, spans }) =>
    (await import("./baseline_race.ts")).benchBaseline(seed, spans, 3),
  ingest: async ({ seed, spans, url }) =>
    (await import("./shapes.ts")).benchShapes(seed, spans, url),
  store: async ({ seed, spans }) => (await import("./full_store.ts")).benchFullStore(seed, spans),
  reading: async ({ seed }) => (await import("./reading.ts")).benchReading(seed),
  million: async ({ seed }) => (await import("./million.ts")).benchMillion(seed, 1_000_000),
  journal: async () => (await import("./journal.ts")).benchJournal(),
  logs: async () => (await import("./logs.ts")).benchLogs(),
  files: async ({ seed }) => (await import("./files.ts")).benchFiles(seed),
  compare: async () => (await import("./compare.ts")).benchCompare(),
  commands: async ({ seed }) => (await import("./commands.ts")).benchCommands(seed),
  rerun: async () => (await import("./rerun.ts")).benchRerun(),
  scores: async ({ seed }) => (await import("./scores.ts")).benchScores(seed),
  share: async ({ seed }) => (await import("./share.ts")).benchShare(seed),
  viewer: async () => (await import("./viewer.ts")).benchViewer(),
  tracing: async () => (await import("./tracing.ts")).benchTracing(),
};

/** Long, and run only when named. */
const TRIALS: Record<string, Section> = {
  "kv-units": async ({ seed }) => (await import("./kv_units.ts")).benchKvUnits(seed),
  instances: async ({ seed }) => (await import("./instances.ts")).benchInstances(seed),
  async crash({ seed }): Promise<Figure[]> {
    const { acknowledged, retried, deleted } = await (await import("../tests/trials/crash.ts"))
      .crashTrial(
        200,
        seed,
      );
    return [
      { name: "acknowledged over 200 kills, and all found", value: acknowledged, unit: "spans" },
      { name: "deleted meanwhile, with no harm to the others", value: deleted, unit: "traces" },
      { name: "cut off, and completed by a retry", value: retried, unit: "requests" },
    ];
  },
  async fuzz({ seed }): Promise<Figure[]> {
    const answers = await (await import("../tests/trials/fuzz.ts")).fuzzTrial(100_000, seed);
    return Array.from(
      answers,
      ([status, value]) => ({ name: `answered ${status}`, value, unit: "requests" }),
    );
  },
  async soak({ seed }): Promise<Figure[]> {
    const { sent, events, memory } = await (await import("../tests/trials/soak.ts")).soakTrial(
      600,
      seed,
    );
    return [
      { name: "sent in ten minutes, and all found", value: sent, unit: "spans" },
      { name: "received by live pages", value: events, unit: "events" },
      ...memory.map((value, index) => ({
        name: `memory after minute ${index + 1}`,
        value,
        unit: "MB",
      })),
    ];
  },
};

const SECTIONS = { ...USUAL, ...TRIALS };

await new Command("deno task bench")
  .addArgument(new Argument("[sections...]").choices(Object.keys(SECTIONS)))
  .option("--seed <number>", "repeat an earlier run's traffic", Number, Date.now() % 1e6)
  .addOption(
    new Option("--dialect <name>", "only this form of the conversations").choices(
      ALL_DIALECTS,
    ),
  )
  .option("--spans <number>", "size of the load of short runs", Number, 130_000)
  .option("--url <endpoint>", "send the ingest loads to this OTLP endpoint, ending in /v1/traces")
  .action(async (named: string[], settings: Settings) => {
    console.log(
      `Seed ${settings.seed}, Deno ${Deno.version.deno}, ${cpus().length} × ${cpus()[0].model}`,
    );
    for (
      const name of named.length > 0
        ? named
        : settings.url
        ? ["conversations", "ingest"]
        : Object.keys(USUAL)
    ) {
      console.log(`\n${name}`);
      (await SECTIONS[name](settings)).forEach(printFigure);
    }
  })
  .parseAsync(Deno.args, { from: "user" });
