import { Pacer } from "../../../model/span/pacer.ts";
import { type Catalog, viewOf } from "./catalog.ts";
import { endOf } from "./row.ts";

/** The ids of the traces that ended first, up to a limit, among those that ended before a moment. */
export async function findOldest(
  catalog: Catalog,
  limit: number,
  beforeMs: number,
): Promise<string[]> {
  const pages = [...catalog.pages.values()].filter(({ bounds }) => bounds.minEndMs < beforeMs)
    .sort((a, b) => a.bounds.minEndMs - b.bounds.minEndMs);
  const pacer = new Pacer();
  let oldest: { traceId: string; endMs: number }[] = [];
  for (const { number, bounds } of pages) {
    if (oldest.length === limit && oldest.at(-1)!.endMs <= bounds.minEndMs) break;
    if (pacer.isDue(true)) await pacer.rest();
    for (const view of (await catalog.load([number], ["keys", "fields"])).map(viewOf)) {
      for (let slot = 0; slot < view.count; slot++) {
        const row = view.peek(slot);
        if (endOf(row) < beforeMs) oldest.push({ traceId: row.traceId, endMs: endOf(row) });
      }
    }
    oldest = oldest.sort((a, b) => a.endMs - b.endMs).slice(0, limit);
  }
  return oldest.map(({ traceId }) => traceId);
}
