import type { VNode } from "preact";
import { changeOf, type Measure, MEASURES, measureText } from "../../model/stats/measures.ts";
import type { Figures } from "../../model/stats/views.ts";
import { formatCount } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";

interface ChangeProps {
  measure: Measure;
  figures: Figures;
  previous: Figures | null;
}

export function ChangeMark({ measure, figures, previous }: ChangeProps): VNode | null {
  const change = changeOf(measure, figures, previous);
  return change && (
    <span
      class={change.isWorse ? "trend-change is-worse" : "trend-change"}
      title={`${measureText(measure, previous!)} in the period before`}
    >
      {change.text}
    </span>
  );
}

interface FigureCellsProps {
  measures: readonly Measure[];
  figures: Figures;
  previous?: Figures | null;
  errorsQ: string | null;
}

/** A table's cells for some figures. The failures link to their runs. */
export function FigureCells(
  { measures, figures, previous = null, errorsQ }: FigureCellsProps,
): VNode {
  return (
    <>
      {measures.map((measure, at) => {
        const text = measureText(measure, figures);
        return (
          <td key={at} class="number">
            {measure === MEASURES.failed && figures.errors > 0 && errorsQ
              ? (
                <a class="link" href={listAddress(errorsQ)}>
                  {formatCount(figures.errors)} ({text})
                </a>
              )
              : text}
            <ChangeMark {...{ measure, figures, previous }} />
          </td>
        );
      })}
    </>
  );
}
