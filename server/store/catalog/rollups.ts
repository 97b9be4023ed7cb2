import { Pacer } from "../../../model/span/pacer.ts";
import type { GroupTotals } from "../../../model/stats/groups.ts";
import { RULES_VERSION } from "../../../model/trace/read_trace.ts";
import { type Catalog, release } from "./catalog.ts";
import { Columns } from "./columns.ts";
import { StoredPage } from "./page.ts";
import type { PageBounds } from "./page_format.ts";
import { readAhead } from "./read_ahead.ts";

const PAGES_PER_READ = 200;

export interface RollupReader {
  /** The lists that it needs of a page's rollup, by name. */
  names: readonly string[];
  /** Whether it can take the page as a whole. */
  takes(bounds: PageBounds): boolean;
  take(bounds: PageBounds, lists: (readonly GroupTotals[])[]): void;
}

/** Gives the reader the rollups that it can take, and returns the numbers of their pages. */
export async function visitRollups(
  catalog: Catalog,
  reader: RollupReader,
  signal?: AbortSignal,
): Promise<Set<number>> {
  const fits = (bounds: PageBounds): boolean =>
    bounds.rules === RULES_VERSION && reader.takes(bounds);
  const numbers = [...catalog.pages.values()].filter(({ bounds }) => fits(bounds))
    .map(({ number }) => number).sort((a, b) => b - a);
  const [taken, pacer] = [new Set<number>(), new Pacer(signal)];
  for await (
    const loaded of readAhead(numbers, PAGES_PER_READ, (some) => catalog.load(some, ["rollup"]))
  ) {
    for (const { page, sections: { rollup } } of loaded) {
      // It may have been rewritten meanwhile.
      if (!(page instanceof StoredPage) || !fits(page.bounds)) continue;
      const columns = new Columns(rollup!);
      const lists = reader.names.map((name) => columns.find(name)?.(0));
      if (lists.includes(undefined)) continue;
      reader.take(page.bounds, lists as GroupTotals[][]);
      taken.add(page.number);
    }
    loaded.forEach(release);
    if (pacer.isDue(true)) await pacer.rest();
  }
  return taken;
}
