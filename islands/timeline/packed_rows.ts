import type { Heading } from "../../components/trace/heading.tsx";
import type { Row } from "./rows.ts";

type Look = [name: Row["name"], type: Row["type"], status: Row["status"] | null];
type Cells = [
  id: string,
  look: number,
  depth: number,
  start: number,
  duration: number,
  note?: string,
];

/** Rows as they travel to the browser, at half the size: what many rows share is sent once. */
export interface PackedRows {
  looks: Look[];
  cells: Cells[];
}

export interface TimelineData {
  heading: Heading;
  rows: PackedRows;
}

export function packRows(rows: readonly Row[]): PackedRows {
  const looks: Look[] = [];
  const lookByName = new Map<string, number>();
  const cells = rows.map(
    ({ id, name, type, status = null, depth, start, duration, note }): Cells => {
      let look = lookByName.get(name);
      if (look === undefined || looks[look][1] !== type || looks[look][2] !== status) {
        lookByName.set(name, look = looks.push([name, type, status]) - 1);
      }
      return note ? [id, look, depth, start, duration, note] : [id, look, depth, start, duration];
    },
  );
  return { looks, cells };
}

export function unpackRows({ looks, cells }: PackedRows): Row[] {
  return cells.map(([id, look, depth, start, duration, note]) => {
    const [name, type, status] = looks[look];
    return { id, depth, name, type, start, duration, status: status ?? undefined, note };
  });
}
