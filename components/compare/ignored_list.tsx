import type { VNode } from "preact";
import type { Ignored } from "../../model/compare/reconcile.ts";
import { ignoredText } from "../../model/compare/wording.ts";
import { formatCount } from "../../model/text/format.ts";

/** A longer list starts collapsed. */
const FEW = 5;

interface IgnoredListProps {
  ignored: readonly (Ignored & { row?: number })[];
  ignoredCount: number;
  addressOf?: (row: number) => string;
}

/**
 * Lists the differing ids and times that the comparison ignored, so that the reader can check them.
 */
export function IgnoredList({ ignored, ignoredCount, addressOf }: IgnoredListProps): VNode | null {
  if (ignoredCount === 0) return null;
  return (
    <details class="ignored" open={ignoredCount <= FEW}>
      <summary>
        {ignoredText(ignoredCount)}
      </summary>
      <ul>
        {ignored.map(({ row, field, a, b }, key) => (
          <li key={key}>
            <span>
              {row && addressOf && <a class="link" href={addressOf(row)}>Row {formatCount(row)}</a>}
              {" "}
              {field}
            </span>{" "}
            <code>
              {a} <span class="faint">→</span> {b}
            </code>
          </li>
        ))}
        {ignored.length < ignoredCount && (
          <li>and {formatCount(ignoredCount - ignored.length)} more</li>
        )}
      </ul>
    </details>
  );
}
