import type { VNode } from "preact";
import type { Changes } from "../../model/compare/comparison.ts";
import { FIGURES, percentage, signed } from "../../model/compare/wording.ts";

/** Time, tokens and cost in A and in B, and the change. What neither states is left out. */
export function FigureChanges(
  { a, b, changes }: { a: Changes | null; b: Changes | null; changes: Changes },
): VNode {
  return (
    <dl class="figure-changes">
      {FIGURES.filter(({ key }) => (a?.[key] ?? b?.[key] ?? null) !== null).map((figure) => {
        const { key, name, format } = figure;
        const [from, to, change] = [a?.[key] ?? null, b?.[key] ?? null, changes[key]];
        const share = percentage(change, from);
        return (
          <div key={key}>
            <dt>{name}</dt>
            <dd>
              <span class="number">
                {a && b && format(from) !== format(to)
                  ? (
                    <>
                      <span class="muted">{format(from)}</span> <span class="faint">→</span>{" "}
                      {format(to)}
                    </>
                  )
                  : format(from ?? to)}
              </span>
              {change !== null && change !== 0 && (
                <span class="figure-change number" data-rise={change > 0 || undefined}>
                  {signed(change, format)}
                  {share && ` (${share})`}
                </span>
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
