import type { VNode } from "preact";
import type { Changes, Figures } from "../../model/compare/figures.ts";
import { FIGURES, figureText, percentage, signed } from "../../model/compare/wording.ts";

/**
 * Shows time, tokens and cost in A and in B, and the change. A figure that neither run has is left
 * out. A change has no colour, because two single runs cannot show that one is better.
 */
export function FigureChanges(
  { a, b, changes }: { a: Figures | null; b: Figures | null; changes: Changes },
): VNode {
  return (
    <dl class="figure-changes">
      {FIGURES.filter(({ key }) => (a?.[key] ?? b?.[key] ?? null) !== null).map((figure) => {
        const { key, name, format } = figure;
        const [from, to, change] = [figureText(a, key), figureText(b, key), changes[key]];
        const share = percentage(change, a?.[key] ?? null);
        return (
          <div key={key}>
            <dt>{name}</dt>
            <dd>
              <span class="number">
                {a && b && (from !== to || change !== 0)
                  ? (
                    <>
                      <span class="muted">{from}</span> <span class="faint">→</span> {to}
                    </>
                  )
                  : a
                  ? from
                  : to}
              </span>
              {change !== null && change !== 0 && (
                <span class="figure-change number">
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
