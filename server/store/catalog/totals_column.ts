// Lists of totals as a column. Trends read a million of them, for which JSON is too slow.
import { Buffer } from "node:buffer";
import protobuf from "protobufjs/minimal.js";
import type { GroupTotals } from "../../../model/stats/groups.ts";
import type { Totals } from "../../../model/trace/totals.ts";

const HAS_INPUT = 1, HAS_OUTPUT = 2, HAS_COST = 4, TOKENS_PARTIAL = 8, COST_PARTIAL = 16;
const IS_GROUP = 32, COST_UPPER_BOUND = 64;

const NONE: readonly Totals[] = [];

/** The distinct names as JSON, and then each row's list behind its length in bytes. */
export function writeTotals(writer: protobuf.Writer, rows: readonly (readonly Totals[])[]): void {
  const names = new Map<string | null, number>();
  for (const list of rows) {
    for (const { name } of list) if (!names.has(name)) names.set(name, names.size);
  }
  writer.bytes(Buffer.from(JSON.stringify([...names.keys()])));
  for (const list of rows) {
    writer.fork();
    for (const totals of list) writeOne(writer.uint32(names.get(totals.name)!), totals);
    writer.ldelim();
  }
}

function writeOne(writer: protobuf.Writer, totals: Totals | GroupTotals): void {
  const { inputTokens, outputTokens, cost, bins } = totals;
  writer.uint32(
    (inputTokens === null ? 0 : HAS_INPUT) | (outputTokens === null ? 0 : HAS_OUTPUT) |
      (cost === null ? 0 : HAS_COST) | (totals.tokensPartial ? TOKENS_PARTIAL : 0) |
      (totals.costPartial ? COST_PARTIAL : 0) | ("runs" in totals ? IS_GROUP : 0) |
      (totals.costUpperBound ? COST_UPPER_BOUND : 0),
  ).uint32(totals.count).uint32(totals.errors).double(totals.totalMs).uint32(bins.length / 2);
  for (let at = 0; at < bins.length; at += 2) {
    writer.uint32(bins[at] - (at > 0 ? bins[at - 2] : 0)).uint32(bins[at + 1]);
  }
  if (inputTokens !== null) writer.double(inputTokens);
  if (outputTokens !== null) writer.double(outputTokens);
  if (cost !== null) writer.double(cost);
  if (!("runs" in totals)) return;
  writer.uint32(totals.runs).double(totals.firstMs).double(totals.lastMs);
  writer.uint32(totals.scores.length);
  for (const [name, count, sum] of totals.scores) {
    writer.string(JSON.stringify(name)).uint32(count).double(sum);
  }
}

/** Gives the list in a row. The reader stands at the start of the column, which ends at `end`. */
export function readTotals(
  reader: protobuf.Reader,
  end: number,
): (slot: number) => readonly Totals[] {
  const names: (string | null)[] = JSON.parse(reader.string());
  if (names.length === 0) return () => NONE;
  const starts: number[] = [];
  while (reader.pos < end) {
    starts.push(reader.pos);
    reader.skip(reader.uint32());
  }
  // Several dimensions ask for one row's list in turn.
  let list: Totals[] = [], listed = -1;
  return (slot) => {
    if (slot === listed) return list;
    reader.pos = starts[listed = slot];
    list = [];
    for (const last = reader.uint32() + reader.pos; reader.pos < last;) {
      list.push(readOne(reader, names[reader.uint32()]));
    }
    return list;
  };
}

function readOne(reader: protobuf.Reader, name: string | null): Totals | GroupTotals {
  const flags = reader.uint32();
  const totals = {
    name,
    count: reader.uint32(),
    errors: reader.uint32(),
    totalMs: reader.double(),
    bins: readBins(reader),
    inputTokens: flags & HAS_INPUT ? reader.double() : null,
    outputTokens: flags & HAS_OUTPUT ? reader.double() : null,
    cost: flags & HAS_COST ? reader.double() : null,
    tokensPartial: (flags & TOKENS_PARTIAL) !== 0,
    costPartial: (flags & COST_PARTIAL) !== 0,
    costUpperBound: (flags & COST_UPPER_BOUND) !== 0,
  };
  if (!(flags & IS_GROUP)) return totals;
  const group = totals as Totals as GroupTotals;
  group.runs = reader.uint32();
  group.firstMs = reader.double();
  group.lastMs = reader.double();
  group.scores = [];
  for (let left = reader.uint32(); left > 0; left--) {
    group.scores.push([JSON.parse(reader.string()), reader.uint32(), reader.double()]);
  }
  return group;
}

function readBins(reader: protobuf.Reader): number[] {
  const count = reader.uint32();
  if (count === 1) return [reader.uint32(), reader.uint32()];
  const bins: number[] = [];
  for (let bin = 0; bins.length < 2 * count;) bins.push(bin += reader.uint32(), reader.uint32());
  return bins;
}
