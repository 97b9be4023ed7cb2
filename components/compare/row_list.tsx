import type { VNode } from "preact";
import type { ComparedRow, Comparison, Side } from "../../model/compare/comparison.ts";
import { SIGNS, verdictText } from "../../model/compare/wording.ts";
import { formatCount, formatMillis } from "../../model/text/format.ts";
import { Icon } from "../icons.tsx";
import { StatusIcon, TypeIcon } from "../status.tsx";
import { SideTag } from "./run_cards.tsx";

const MAX_INDENT = 8;
const COUNTED_VERDICTS = [
  ["changed", "changed"],
  ["onlyA", "only in A"],
  ["onlyB", "only in B"],
  ["unknown", "may differ"],
] as const;

interface RowListProps {
  comparison: Comparison;
  addressOf: (row: number) => string;
}

/** One page of the aligned steps and calls. */
export function RowList({ comparison, addressOf }: RowListProps): VNode {
  const { rows, rowCount, counts, selected, divergence } = comparison;
  const [first, last] = [rows[0].row, rows.at(-1)!.row];
  const tally = COUNTED_VERDICTS
    .filter(([verdict]) => counts[verdict] > 0)
    .map(([verdict, name]) => `${formatCount(counts[verdict])} ${name}`);
  return (
    <nav class="compare-rows" aria-label="Steps and calls">
      <div class="compare-rows-head">
        <span class="truncate">
          <h2>Steps and calls</h2>{" "}
          <span class="faint">{tally.join(" · ") || "no difference found"}</span>
        </span>
        <SideTag side="a" />
        <SideTag side="b" />
      </div>
      {first > 1 && (
        <a class="compare-more" href={addressOf(first - 1)}>
          <Icon name="up" /> {formatCount(first - 1)} earlier
        </a>
      )}
      <ol start={first}>
        {rows.map((row) => (
          <li key={row.row}>
            {row.row === divergence && <p class="divergence-mark">First divergence</p>}
            <Row row={row} href={addressOf(row.row)} isCurrent={row.row === selected.row} />
          </li>
        ))}
      </ol>
      {last < rowCount && (
        <a class="compare-more" href={addressOf(last + 1)}>
          <Icon name="down" /> {formatCount(rowCount - last)} later
        </a>
      )}
    </nav>
  );
}

function Row(
  { row, href, isCurrent }: { row: ComparedRow; href: string; isCurrent: boolean },
): VNode {
  const { verdict, depth, type, name, gist, parallel } = row;
  return (
    <a class="compare-row" href={href} data-verdict={verdict} aria-current={isCurrent || undefined}>
      <span class="verdict-sign" aria-hidden="true">{SIGNS[verdict]}</span>
      <span class="compare-row-name" style={`--depth:${Math.min(depth, MAX_INDENT)}`}>
        <TypeIcon type={type} />
        <span class="truncate">{name}</span>
        {parallel && <span class="faint" title="Ran beside others, in any order">∥</span>}
        {verdict !== "same" && <span class="verdict-text truncate">{verdictText(row)}</span>}
        {gist && <span class="compare-gist truncate">{gist}</span>}
      </span>
      <Timing side={row.a} />
      <Timing side={row.b} />
    </a>
  );
}

function Timing({ side }: { side: Side | null }): VNode {
  if (!side) return <span class="compare-timing absent" />;
  const { status, durationMs } = side;
  return (
    <span class="compare-timing number">
      {status !== "completed" && (
        <>
          <StatusIcon status={status} />
          <span class="visually-hidden">{status}</span>
        </>
      )}
      {durationMs !== null && formatMillis(durationMs)}
    </span>
  );
}
