import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { spanAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { StatusIcon, TypeIcon } from "../status.tsx";
import { formatCost, formatCount, formatDuration } from "../../model/text/format.ts";
import { totalTokens } from "../../model/trace/spend.ts";
import type { Row } from "../../model/views/packed_rows.ts";
import { percent } from "./ruler.tsx";
import type { Sort } from "./sorting.ts";
import { type Range, shareOf } from "./zoom.ts";

interface SpanRowProps {
  traceId: string;
  row: Row;
  index: number;
  /** How many spans lie below it, and how many of those failed. A sorted list has none. */
  descendants: number;
  failures: number;
  sort: Sort;
  range: Range;
  /** Pixels from the top of the tree, or null before any script runs. */
  top: number | null;
  selected: boolean;
  folded: boolean;
  /** Shown only because something below it matches the filter. */
  context: boolean;
}

/** Deeper rows are indented no further, and state their level. */
const DEEPEST_INDENT = 12;

/**
 * A label is drawn again only when it has changed. Scrolling then draws just the new rows, and a
 * trace that grows moves just the bars.
 */
export function SpanRow(props: SpanRowProps): VNode {
  const { row, index, descendants, failures, sort, range, top, selected, folded, context } = props;
  const { id, type, start, duration, status } = row;
  const depth = sort === "tree" ? row.depth : 0;
  const label = useMemo(
    () => <Label {...{ row, depth, descendants, failures, folded }} />,
    [row, depth, folded ? descendants : Math.sign(descendants), folded && failures],
  );
  const end = start + Math.max(duration, 0);
  const left = shareOf(range, start);
  return (
    <a
      id={`span-${id}`}
      class={context ? "span-row context" : "span-row"}
      href={spanAddress(props.traceId, id)}
      role="treeitem"
      tabIndex={top === null ? undefined : -1}
      aria-level={depth + 1}
      aria-selected={selected}
      aria-expanded={descendants > 0 ? !folded : undefined}
      data-index={index}
      data-type={type}
      data-status={status}
      data-repeats={row.repeats}
      style={{ top, "--depth": Math.min(depth, DEEPEST_INDENT) }}
    >
      {label}
      {(sort === "cost" || sort === "tokens") && (
        <span class="span-amount number">{amountOf(row, sort)}</span>
      )}
      <span class="span-duration number">
        {status === "running" ? "running" : formatDuration(duration)}
      </span>
      <span class="span-track">
        {end >= range[0] && start <= range[1] && (
          <span
            class="span-bar"
            style={{ left: percent(left), width: percent(shareOf(range, end) - left) }}
          />
        )}
      </span>
    </a>
  );
}

function amountOf({ spend }: Row, sort: "cost" | "tokens"): string {
  if (!spend) return "";
  const amount = sort === "cost" ? spend.cost : totalTokens(spend);
  if (amount === null) return "unknown";
  return sort === "cost" ? formatCost(amount, spend) : formatCount(amount);
}

type LabelProps = Pick<SpanRowProps, "row" | "descendants" | "failures" | "folded">;

function Label(
  { row, depth, descendants, failures, folded }: LabelProps & { depth: number },
): VNode {
  const { name, type, status, note, repeats } = row;
  // The operation's name, such as "execute_tool", repeats on many rows, so it is shown faintly.
  const prefix = type === "other" ? "" : /^[a-z_.]+ (?=\D)/.exec(name)?.[0] ?? "";
  return (
    <span class="span-label" title={note ? `${name} ${note}` : name}>
      <span class="span-indent" />
      <span class="span-fold">
        {descendants > 0 && <Icon name={folded ? "right" : "down"} />}
      </span>
      {depth > DEEPEST_INDENT && <span class="span-level">level {depth + 1}</span>}
      <TypeIcon type={type} />
      <span class="span-text truncate">
        {prefix && <span class="faint">{prefix}</span>}
        <span class="span-name">{name.slice(prefix.length) || "(no name)"}</span>
        {note && <span class="span-note">{` ${note}`}</span>}
      </span>
      {repeats && (
        <span class="badge" title="Another span counts for this call">
          repeat
        </span>
      )}
      {folded && descendants > 0 && <span class="badge">+{formatCount(descendants)}</span>}
      {folded && failures > 0 && (
        <span class="badge" data-status="failed">{formatCount(failures)} failed</span>
      )}
      {status && <StatusIcon status={status} />}
      <span class="visually-hidden">{status ? `${type}, ${status}` : type}</span>
    </span>
  );
}
