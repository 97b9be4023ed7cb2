// Import and export through the real command and a real server, each a process of its own.
import { statSync } from "node:fs";
import { MAIN, spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { bytesOnDisk, type Figure, memoryOf, timed } from "./measure.ts";
import { toRequest, Traffic } from "./traffic.ts";

const SPANS_PER_ROUND = 5000;

export async function benchFiles(seed: number, largeBytes = 1e9): Promise<Figure[]> {
  using folder = tempFolder();
  const [small, large, exported, database] = ["small.jsonl", "large.jsonl", "out.jsonl", "bench.db"]
    .map((name) => `${folder.path}/${name}`);
  const traffic = new Traffic(seed);
  const run = traffic.agentRun();
  await Deno.writeTextFile(small, JSON.stringify(toRequest(run)));
  const spans = await writeLargeFile(large, traffic, largeBytes);
  const size = `${largeBytes / 1e6} MB, one span a line`;

  await using server = await spawnServer(database);
  const command = (...args: string[]): Promise<Usage> => measure([...args, "--server", server.url]);
  const figures = [
    await timed("import one run, start to exit", 5, () => command("import", small)),
    await timed("export one run, start to exit", 5, () => command("export", run[0].traceId)),
  ];
  const report = (name: string, file: string, { seconds, peak }: Usage): void =>
    void figures.push(
      { name, value: seconds, unit: "s" },
      { name: "  speed", value: statSync(file).size / 1e6 / seconds, unit: "MB/s" },
      { name: "  speed", value: spans / seconds, unit: "spans/s" },
      { name: "  peak memory of the command", value: peak, unit: "MB" },
      { name: "  peak memory of the server so far", value: memoryOf(server.pid).peak, unit: "MB" },
    );
  report(`import ${size}`, large, await command("import", large));
  figures.push({ name: "  on disk", value: bytesOnDisk(database) / spans, unit: "bytes/span" });
  report("import it again", large, await command("import", large));
  await Deno.remove(large);
  report("export it all", exported, await command("export", "-o", exported));
  return figures;
}

/** Repeats one round of traffic under new trace ids, far enough apart not to aid compression. */
async function writeLargeFile(path: string, traffic: Traffic, bytes: number): Promise<number> {
  const spans = traffic.spans(SPANS_PER_ROUND);
  const text = spans.map((span) => `${JSON.stringify(toRequest([span]))}\n`).join("");
  const rounds = Math.ceil(bytes / text.length);
  for (let round = 0; round < rounds; round++) {
    const renamed = text.replace(
      /"traceId":"\w{8}/g,
      () => `"traceId":"${`${round}`.padStart(8, "0")}`,
    );
    await Deno.writeTextFile(path, renamed, { append: true });
  }
  return rounds * spans.length;
}

interface Usage {
  seconds: number;
  peak: number;
}

async function measure(args: string[]): Promise<Usage> {
  const start = performance.now();
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "--quiet", MAIN, ...args],
    stdout: "null",
    stderr: "piped",
  }).spawn();
  let peak = 0;
  const watch = setInterval(() => {
    try {
      peak = memoryOf(child.pid).peak;
    } catch {
      // It has just ended.
    }
  }, 20);
  const [{ success }, errors] = await Promise.all([
    child.status,
    new Response(child.stderr).text(),
  ]);
  clearInterval(watch);
  if (!success) throw new Error(`${args[0]} failed: ${errors}`);
  return { seconds: (performance.now() - start) / 1000, peak };
}
