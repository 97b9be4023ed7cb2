import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { Icon } from "../../components/icons.tsx";
import { StatusIcon, TypeIcon } from "../../components/status.tsx";
import { formatCount, formatDuration } from "../../model/text/format.ts";
import type { Tree } from "./rows.ts";
import { percent } from "./ruler.tsx";
import { type Range, shareOf } from "./zoom.ts";

interface SpanRowProps {
  tree: Tree;
  index: number;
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

/** A row that is drawn again only when it has changed, so scrolling draws just the new ones. */
export function SteadyRow(props: SpanRowProps): VNode {
  const { range, ...rest } = props;
  return useMemo(() => <SpanRow {...props} />, [...range, ...Object.values(rest)]);
}

function SpanRow(
  { tree, index, range, top, selected, folded, context }: SpanRowProps,
): VNode {
  const { id, depth, name, type, start, duration, status, note } = tree.rows[index];
  const [descendants, failures] = [tree.descendants[index], tree.failures[index]];
  const end = start + Math.max(duration, 0);
  // The word that names the operation repeats on every row, so it steps back.
  const prefix = type === "other" ? "" : /^[a-z_.]+ (?=\D)/.exec(name)?.[0] ?? "";
  const left = shareOf(range, start);
  return (
    <a
      id={`span-${id}`}
      class={context ? "span-row context" : "span-row"}
      href={`spans/${id}`}
      role="treeitem"
      tabIndex={top === null ? undefined : -1}
      aria-level={depth + 1}
      aria-selected={selected}
      aria-expanded={descendants > 0 ? !folded : undefined}
      data-index={index}
      data-type={type}
      data-status={status}
      style={{ top, "--depth": Math.min(depth, DEEPEST_INDENT) }}
    >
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
        {folded && descendants > 0 && <span class="badge">+{formatCount(descendants)}</span>}
        {folded && failures > 0 && (
          <span class="badge" data-status="failed">{formatCount(failures)} failed</span>
        )}
        {status && <StatusIcon status={status} />}
        <span class="visually-hidden">{status ? `${type}, ${status}` : type}</span>
      </span>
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
