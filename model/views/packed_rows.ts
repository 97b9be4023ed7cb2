import type { TimedSpan } from "../run/breakdown.ts";

/** One span in the timeline. Rows come in tree order, so a row's descendants follow it. */
export interface Row extends TimedSpan {
  name: string;
  /** Shown after the name: a nested run's input, an error, a tool's arguments or tokens. */
  note?: string;
}

type Look = Pick<Row, "name" | "type" | "status" | "subject" | "repeats">;
type Cells = [
  id: string,
  look: number,
  depth: number,
  start: number,
  duration: number,
  note?: string,
  inputTokens?: number | null,
  outputTokens?: number | null,
  cost?: number | null,
  costUpperBound?: true,
];
/** A stretch of the rows that the browser already has. */
type Kept = { from: number; to: number };

/** Rows as they travel to the browser, at half the size: what many rows share is sent once. */
export interface PackedRows {
  looks: Look[];
  cells: (Cells | Kept)[];
}

/** @param before The rows that were sent last. Those that are unchanged are not sent again. */
export function packRows(rows: readonly Row[], before: readonly Row[] = []): PackedRows {
  const packed: PackedRows = { looks: [], cells: [] };
  const looks = new Map<string, number>();
  const places = new Map(before.map(({ id }, at) => [id, at]));
  let kept: Kept | undefined;
  for (const row of rows) {
    const at = places.get(row.id);
    if (at !== undefined && isSame(row, before[at])) {
      if (kept?.to !== at) packed.cells.push(kept = { from: at, to: at });
      kept.to++;
      continue;
    }
    kept = undefined;
    const { id, depth, start, duration, note, spend, name, type, status, subject, repeats } = row;
    const look = { name, type, status, subject, repeats };
    const key = JSON.stringify(look);
    if (!looks.has(key)) looks.set(key, packed.looks.push(look) - 1);
    const cells: Cells = [id, looks.get(key)!, depth, start, duration];
    if (note || spend) cells.push(note ?? "");
    if (spend) cells.push(spend.inputTokens, spend.outputTokens, spend.cost);
    if (spend?.costUpperBound) cells.push(true);
    packed.cells.push(cells);
  }
  return packed;
}

function isSame(a: Row, b: Row): boolean {
  return a.duration === b.duration && a.start === b.start && a.depth === b.depth &&
    a.status === b.status && a.name === b.name && a.type === b.type && a.note === b.note &&
    a.subject === b.subject && a.repeats === b.repeats && a.spend?.cost === b.spend?.cost &&
    a.spend?.inputTokens === b.spend?.inputTokens &&
    a.spend?.outputTokens === b.spend?.outputTokens;
}

/** A row that was not sent again stays the same object, and so need not be drawn again. */
export function unpackRows({ looks, cells }: PackedRows, before: readonly Row[] = []): Row[] {
  const rows: Row[] = [];
  for (const item of cells) {
    if (!Array.isArray(item)) {
      for (let at = item.from; at < item.to; at++) rows.push(before[at]);
      continue;
    }
    const [
      id,
      look,
      depth,
      start,
      duration,
      note,
      inputTokens,
      outputTokens,
      cost,
      costUpperBound,
    ] = item;
    const { name, type, status, subject, repeats } = looks[look];
    const spend = cost === undefined ? undefined : {
      inputTokens: inputTokens!,
      outputTokens: outputTokens!,
      cost,
      ...costUpperBound && { costUpperBound },
    };
    const shared = { name, type, status, subject, repeats };
    rows.push({ id, depth, start, duration, note: note || undefined, spend, ...shared });
  }
  return rows;
}
