import { pauseAfter, type PauseState } from "../../../model/trace/labels.ts";
import type { Catalog } from "./catalog.ts";
import { lookupKeys, type StoredTrace } from "./row.ts";
import { visitRows } from "./scan.ts";

/** By trace id, what became of the pauses among some traces, where their threads tell. */
export async function findPauseStates(
  catalog: Catalog,
  rows: readonly StoredTrace[],
): Promise<Map<string, PauseState | undefined>> {
  const paused = rows.filter(({ status, thread }) => status === "paused" && thread !== null);
  const states = new Map<string, PauseState | undefined>();
  for (const [thread, pauses] of Map.groupBy(paused, ({ thread }) => thread!)) {
    const from = Math.min(...pauses.map(({ startUs }) => startUs));
    const later: Pick<StoredTrace, "startUs" | "resumed" | "turn" | "isVerdict">[] = [];
    await visitRows(
      catalog,
      {
        key: lookupKeys.thread(thread),
        mayMatch: ({ maxStartUs }) => maxStartUs > from,
        test: (row) => row.startUs > from && row.thread === thread,
        readsTexts: true,
      },
      ({ startUs, resumed, turn, isVerdict }) => later.push({ startUs, resumed, turn, isVerdict }),
    );
    later.sort((a, b) => a.startUs - b.startUs);
    for (const pause of pauses) states.set(pause.traceId, pauseAfter(pause, later));
  }
  return states;
}
