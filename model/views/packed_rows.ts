import type { TimedSpan } from "../run/breakdown.ts";

/** One span in the timeline. Rows come in tree order, so a row's descendants follow it. */
export interface Row extends TimedSpan {
  name: string;
  /**
   * This follows the name. It is a nested run's input, an error, a tool's arguments or a token
   * count.
   */
  note?: string;
}

type SharedFields = Pick<Row, "name" | "type" | "status" | "subject" | "repeats">;
type Cells = [
  id: string,
  sharedIndex: number,
  depth: number,
  start: number,
  duration: number,
  note?: string,
  inputTokens?: number | null,
  outputTokens?: number | null,
  cost?: number | null,
  costUpperBound?: true,
];
/** A range of the rows that the browser already has. */
type Kept = { from: number; to: number };

/**
 * The form in which rows are sent to the browser. Fields that many rows share are sent once, which
 * halves the size.
 */
export interface PackedRows {
  shared: SharedFields[];
  cells: (Cells | Kept)[];
}

/** @param before The rows that were sent last. Those that are unchanged are not sent again. */
export function packRows(rows: readonly Row[], before: readonly Row[] = []): PackedRows {
  const packed: PackedRows = { shared: [], cells: [] };
  const sharedIndexes = new Map<string, number>();
  const indexesBefore = new Map(before.map(({ id }, at) => [id, at]));
  let kept: Kept | undefined;
  for (const row of rows) {
    const at = indexesBefore.get(row.id);
    if (at !== undefined && isSame(row, before[at])) {
      if (kept?.to !== at) packed.cells.push(kept = { from: at, to: at });
      kept.to++;
      continue;
    }
    kept = undefined;
    const { id, depth, start, duration, note, spend, name, type, status, subject, repeats } = row;
    const fields = { name, type, status, subject, repeats };
    const key = JSON.stringify(fields);
    if (!sharedIndexes.has(key)) sharedIndexes.set(key, packed.shared.push(fields) - 1);
    const cells: Cells = [id, sharedIndexes.get(key)!, depth, start, duration];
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

/** A row that was not sent again stays the same object, so Preact does not render it again. */
export function unpackRows({ shared, cells }: PackedRows, before: readonly Row[] = []): Row[] {
  const rows: Row[] = [];
  for (const item of cells) {
    if (!Array.isArray(item)) {
      for (let at = item.from; at < item.to; at++) rows.push(before[at]);
      continue;
    }
    const [
      id,
      sharedIndex,
      depth,
      start,
      duration,
      note,
      inputTokens,
      outputTokens,
      cost,
      costUpperBound,
    ] = item;
    const { name, type, status, subject, repeats } = shared[sharedIndex];
    const spend = cost === undefined ? undefined : {
      inputTokens: inputTokens!,
      outputTokens: outputTokens!,
      cost,
      ...costUpperBound && { costUpperBound },
    };
    const fields = { name, type, status, subject, repeats };
    rows.push({ id, depth, start, duration, note: note || undefined, spend, ...fields });
  }
  return rows;
}
