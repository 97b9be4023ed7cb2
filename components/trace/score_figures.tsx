import type { VNode } from "preact";
import { formatScore } from "../../model/scores/score.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { withParams } from "../../model/views/addresses.ts";
import { Figure } from "./figure.tsx";

/** Shows a trace's scores from all sources, and the evaluation case that it ran. */
export function ScoreFigures(
  { scores, evaluation, experiment }: Pick<Summary, "scores" | "evaluation" | "experiment">,
): VNode {
  const entries = Object.entries(scores);
  const testId = evaluation?.testId;
  return (
    <>
      <Figure name="Case">
        {testId && experiment && (
          <a class="link" href={withParams("/experiments", { a: experiment })}>
            {testId}
          </a>
        )}
      </Figure>
      <Figure name="Scores">
        {entries.length > 0 && (
          <span class="score-figures">
            {entries.map(([name, value]) => (
              <span key={name} class="badge note-score" title={`${name}: ${value}`}>
                <span class="truncate">{name} {formatScore(value)}</span>
              </span>
            ))}
          </span>
        )}
      </Figure>
    </>
  );
}
