import type { VNode } from "preact";
import { formatScore } from "../../model/scores/score.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { Figure } from "./figure.tsx";

/** A trace's scores among its figures, whether a note, a vote or an evaluation gave them. */
export function ScoreFigures({ scores }: Pick<Summary, "scores">): VNode | null {
  const entries = Object.entries(scores);
  if (entries.length === 0) return null;
  return (
    <Figure name="Scores">
      <span class="score-figures">
        {entries.map(([name, value]) => (
          <span key={name} class="badge note-score" title={`${name}: ${value}`}>
            <span class="truncate">{name} {formatScore(value)}</span>
          </span>
        ))}
      </span>
    </Figure>
  );
}
