import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { prepareLoad, RefusedError, sendLoad, type Shape, STANDARD_SHAPE } from "./load.ts";
import type { Figure } from "./measure.ts";
import { Traffic } from "./traffic.ts";

type Source = "agentRun" | "httpTrace" | "longPrompt";

/** Name, kind of trace, share of the usual number of spans, and how they are sent. */
const CASES: [string, Source, number, Partial<Shape>][] = [
  ["agent runs, protobuf", "agentRun", 1, {}],
  ["agent runs, protobuf with gzip", "agentRun", 1 / 2, { gzip: true }],
  ["agent runs, JSON", "agentRun", 1, { format: "json" }],
  ["agent runs, JSON with gzip", "agentRun", 1 / 2, { format: "json", gzip: true }],
  ["one span a request, 1 connection", "agentRun", 1 / 40, { spansPerRequest: 1, connections: 1 }],
  ["one span a request, 64 connections", "agentRun", 1 / 6, {
    spansPerRequest: 1,
    connections: 64,
  }],
  ["small HTTP spans, three a trace", "httpTrace", 1, {}],
  ["100 KB prompts, 16 a request", "longPrompt", 1 / 100, { spansPerRequest: 16 }],
];

/**
 * Times the ingest of each kind of traffic, by a new server of ours or by any OTLP server at
 * `endpoint`.
 */
export async function benchShapes(
  seed: number,
  spans: number,
  endpoint?: string,
): Promise<Figure[]> {
  const traffic = new Traffic(seed);
  const figures: Figure[] = [];
  for (const [name, source, share, shape] of CASES) {
    const load = prepareLoad(Math.ceil(spans * share), () => traffic[source](), {
      ...STANDARD_SHAPE,
      ...shape,
    });
    using folder = tempFolder();
    await using server = endpoint === undefined
      ? await spawnServer(`${folder.path}/bench.db`)
      : null;
    try {
      const seconds = await sendLoad(endpoint ?? `${server!.url}/v1/traces`, load);
      figures.push({ name, value: load.spans / seconds, unit: "spans/s" });
    } catch (error) {
      // Not every server takes JSON, gzip or large values.
      if (server !== null || !(error instanceof RefusedError)) throw error;
      figures.push({ name, value: 0, unit: `spans/s: refused with ${error.status}` });
    }
  }
  return figures;
}
