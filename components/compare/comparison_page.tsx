import type { VNode } from "preact";
import CompareKeys from "../../islands/compare_keys.tsx";
import type { Comparison } from "../../model/compare/comparison.ts";
import { partialFiguresText } from "../../model/compare/wording.ts";
import { ShareButton } from "../actions/share_button.tsx";
import { compareAddress } from "./address.ts";
import { FigureChanges } from "./figure_changes.tsx";
import { RowDetail } from "./row_detail.tsx";
import { RowList } from "./row_list.tsx";
import { RunCards } from "./run_cards.tsx";

export function ComparisonPage({ comparison }: { comparison: Comparison }): VNode {
  const { a, b, changes, selected: { row }, rowCount, previous, next } = comparison;
  const addressOf = (row: number): string => compareAddress({ a: a.traceId, b: b.traceId, row });
  const targets = { j: row < rowCount && row + 1, k: row - 1, n: next, p: previous };
  const keys = Object.entries(targets).flatMap(([key, to]) => to ? [[key, addressOf(to)]] : []);
  const partial = partialFiguresText(comparison);
  return (
    <main id="main" class="workspace">
      <header class="compare-header">
        <h1 class="visually-hidden">Compare two runs</h1>
        <RunCards a={a} b={b} />
        <div class="compare-summary">
          <FigureChanges a={a} b={b} changes={changes} />
          <ShareButton a={a.traceId} b={b.traceId} />
        </div>
        {partial && <p class="faint">{partial}</p>}
      </header>
      <div class="compare-panes">
        <RowDetail comparison={comparison} addressOf={addressOf} />
        <RowList comparison={comparison} addressOf={addressOf} />
        <CompareKeys keys={Object.fromEntries(keys)} />
      </div>
    </main>
  );
}
