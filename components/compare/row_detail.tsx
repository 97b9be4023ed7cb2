import type { VNode } from "preact";
import type { Comparison } from "../../model/compare/comparison.ts";
import {
  earlierDoubtText,
  samenessText,
  TYPE_NAMES,
  verdictClause,
} from "../../model/compare/wording.ts";
import { formatCount } from "../../model/text/format.ts";
import { spanAddress } from "../../model/views/addresses.ts";
import { Icon, type IconName } from "../icons.tsx";
import { TypeIcon } from "../status.tsx";
import { FigureChanges } from "./figure_changes.tsx";
import { IgnoredList } from "./ignored_list.tsx";
import { SectionView } from "./section_view.tsx";

interface RowDetailProps {
  comparison: Comparison;
  addressOf: (row: number) => string;
}

/** How the selected row differs. */
export function RowDetail({ comparison, addressOf }: RowDetailProps): VNode {
  const { selected, divergence, previous, next, rowCount } = comparison;
  const { row, type, name, within, sections } = selected;
  const hrefOf = (to: number | null): string | undefined => to ? addressOf(to) : undefined;
  const isSure = comparison.hasContent && comparison.counts.unknown === 0;
  const earlierDoubt = row === divergence && earlierDoubtText(comparison);
  return (
    <section class="compare-detail" aria-labelledby="row-title" tabIndex={0}>
      {divergence === null && (
        <div class="callout" data-status={isSure ? "completed" : undefined}>
          <Icon name={isSure ? "completed" : "info"} />
          <div>
            <p>{samenessText(comparison)}</p>
            <IgnoredList
              ignored={comparison.ignored}
              ignoredCount={comparison.ignoredCount}
              addressOf={addressOf}
            />
          </div>
        </div>
      )}
      <header>
        <div class="compare-place">
          {row === divergence
            ? (
              <span class="badge divergence-badge">
                <Icon name="branch" />First divergence
              </span>
            )
            : divergence && (
              <a class="link" href={addressOf(divergence)}>Go to the first divergence</a>
            )}
          <span class="faint number">Row {formatCount(row)} of {formatCount(rowCount)}</span>
          {divergence !== null && (
            <span class="button-group">
              <Jump href={hrefOf(previous)} icon="up" label="Previous difference" shortcut="p" />
              <Jump href={hrefOf(next)} icon="down" label="Next difference" shortcut="n" />
            </span>
          )}
        </div>
        <h2 id="row-title">
          <TypeIcon type={type} /> <span class="visually-hidden">{TYPE_NAMES[type]}</span> {name}
          {" "}
          <span class="muted">{verdictClause(selected)}</span>
        </h2>
        <div class="compare-links">
          {within.length > 0 && (
            <span class="compare-within">
              {within.map((above) => (
                <a key={above.row} href={addressOf(above.row)}>{above.name}</a>
              ))}
            </span>
          )}
          {(["a", "b"] as const).map((side) =>
            selected[side] && (
              <a key={side} href={spanAddress(comparison[side].traceId, selected[side].spanId)}>
                <Icon name="open" /> Span in {side.toUpperCase()}
              </a>
            )
          )}
        </div>
        {earlierDoubt && (
          <p class="value-note">
            <Icon name="info" />
            <a class="link" href={addressOf(comparison.firstUnknown!)}>{earlierDoubt}</a>
          </p>
        )}
        <FigureChanges a={selected.a} b={selected.b} changes={selected.changes} />
      </header>
      {sections.map((section) => (
        <SectionView
          key={section.aspect}
          section={section}
          type={type}
        />
      ))}
      {sections.length === 0 && <p class="diff-empty">No content was recorded for this span.</p>}
    </section>
  );
}

interface JumpProps {
  href: string | undefined;
  icon: IconName;
  label: string;
  shortcut: string;
}

function Jump({ href, icon, label, shortcut }: JumpProps): VNode {
  return (
    <a
      class="button"
      href={href}
      role={href ? undefined : "link"}
      aria-disabled={!href || undefined}
      aria-label={label}
      aria-keyshortcuts={shortcut}
      title={`${label} (${shortcut})`}
    >
      <Icon name={icon} />
      {label.split(" ")[0]}
    </a>
  );
}
