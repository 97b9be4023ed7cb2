import type { VNode } from "preact";
import { formatTime } from "../model/text/format.ts";

/** Where each part stands in `2026-01-15 09:00:00.000`. */
const PARTS = { minute: [0, 16], second: [0, 19], millisecond: [0, 23], clock: [11, 23] } as const;

/** The smallest unit to show. `clock` has the milliseconds and no date. */
export type Precision = keyof typeof PARTS;

let zoneNames: Intl.DateTimeFormat | undefined;

/** The time and its zone's name: the reader's in a browser, and UTC on the server. */
export function readerTime(iso: string, precision: Precision): [time: string, zone: string] {
  if (typeof document === "undefined") return [formatTime(iso).slice(...PARTS[precision]), "UTC"];
  const date = new Date(iso);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  zoneNames ??= new Intl.DateTimeFormat(undefined, { timeZoneName: "short" });
  const zone = zoneNames.formatToParts(date).find(({ type }) => type === "timeZoneName")!;
  return [formatTime(shifted.toISOString()).slice(...PARTS[precision]), zone.value];
}

/**
 * A moment in the reader's own time zone, with UTC on hover. Without a script it stays in UTC.
 *
 * @example
 * <Time iso={summary.startTime} precision="minute" />
 */
export function Time({ iso, precision = "second" }: { iso: string; precision?: Precision }): VNode {
  const [time, zone] = readerTime(iso, precision);
  return (
    <time class="number" dateTime={iso} title={formatTime(iso)} data-precision={precision}>
      {time}
      <span class="time-zone">{` ${zone}`}</span>
    </time>
  );
}
