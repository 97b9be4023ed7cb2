import type { VNode } from "preact";
import Prose from "../../islands/prose.tsx";
import { clip } from "../../model/text/format.ts";
import { spanAddress, timelineAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { prosePreview } from "../../model/views/previews.ts";
import type { ShownOutcome } from "../../model/trace/outcome.ts";

interface OutcomeProps {
  traceId: string;
  outcome: ShownOutcome;
}

const STYLES = {
  answer: { word: "Answer", icon: "reply", status: undefined },
  failure: { word: "Failure", icon: "failed", status: "failed" },
  pause: { word: "Asked", icon: "paused", status: "paused" },
} as const;

/** A longer text may not fit in the lines that show at first, so it can be expanded. */
const SHORT = 140;
const PREVIEW = 500;

/** How a trace came out, on a line or two that open to the whole text. */
export function OutcomeLine({ traceId, outcome }: OutcomeProps): VNode {
  const { kind, text, spanId, spanName } = outcome;
  const { word, icon, status } = STYLES[kind];
  const plain = isProse(outcome) && prosePreview(text, PREVIEW) || clip(text, PREVIEW);
  const preview = <span class="outcome-text">{plain}</span>;
  return (
    <div class="callout outcome" data-kind={kind} data-status={status}>
      <Icon name={icon} />
      <strong>{outcome.unasked ? "Paused" : word}</strong>
      {text.length <= SHORT && text === plain ? <div>{preview}</div> : (
        <details>
          <summary>
            {preview}
            <Icon name="down" />
          </summary>
          <div class="outcome-whole" tabIndex={0}>
            <WholeOutcome traceId={traceId} outcome={outcome} />
          </div>
        </details>
      )}
      {kind === "failure" && (
        <a class="link truncate" href={timelineAddress(traceId, spanId)}>in {spanName}</a>
      )}
    </div>
  );
}

function isProse({ kind, text }: ShownOutcome): boolean {
  return kind === "answer" && !/^(?:\[?\{|\[)"/.test(text);
}

export function WholeOutcome({ traceId, outcome }: OutcomeProps): VNode {
  const { text, spanId, cut } = outcome;
  return (
    <>
      {isProse(outcome) ? <Prose text={text} /> : <pre>{text}</pre>}
      {cut && <a class="link" href={spanAddress(traceId, spanId)}>Read the rest in its span</a>}
    </>
  );
}
