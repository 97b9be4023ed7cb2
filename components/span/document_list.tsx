import type { VNode } from "preact";
import ValueView from "../../islands/value_view.tsx";
import { Windowed } from "../windowed.tsx";
import type { ShownDocument } from "./details.ts";
import { Fold } from "./fold.tsx";

/** What a search found, best first. */
export function DocumentList({ documents }: { documents: ShownDocument[] }): VNode {
  if (documents.length === 0) return <p class="faint">The search found nothing.</p>;
  return (
    <div class="attribute-group">
      <Windowed
        count={documents.length}
        rowHeight={96}
        row={(index) => <Document key={index} {...documents[index]} />}
      />
    </div>
  );
}

function Document({ rank, title, score, preview, whole }: ShownDocument): VNode {
  return (
    <div class="document">
      <h4>
        <span class="faint number">{rank ?? "?"}</span>{" "}
        <span class="document-source">{title ?? <i class="faint">no source</i>}</span>{" "}
        {score !== null && (
          <span class="number" title={String(score)}>
            <span class="faint">score</span> {Number(score.toPrecision(4))}
          </span>
        )}
      </h4>
      {preview && <p>{preview}</p>}
      <Fold title="Whole document">
        <ValueView {...whole} compact />
      </Fold>
    </div>
  );
}
