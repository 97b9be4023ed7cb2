import type { VNode } from "preact";
import Prose from "../../islands/prose.tsx";
import { clip } from "../../model/format.ts";
import { spanAddress, timelineAddress } from "../addresses.ts";
import { Icon } from "../icons.tsx";
import type { Outcome } from "./outcome.ts";

interface OutcomeProps {
  traceId: string;
  outcome: Outcome;
}

const LOOKS = {
  answer: { word: "Answer", icon: "reply", status: undefined },
  failure: { word: "Failure", icon: "failed", status: "failed" },
  pause: { word: "Asked", icon: "paused", status: "paused" },
} as const;

/** No longer text is sure to fit in the lines that show at first. */
const SHORT = 140;
const PREVIEW = 500;

/** How a trace came out, on a line or two that open to the whole text. */
export function OutcomeLine({ traceId, outcome }: OutcomeProps): VNode {
  const { kind, text, spanId, spanName } = outcome;
  const { word, icon, status } = LOOKS[kind];
  const plain = kind === "answer" ? withoutMarks(text.slice(0, 4 * PREVIEW)) : text;
  const preview = (
    <span class="outcome-text">{clip(plain, PREVIEW) || "Nothing was recorded."}</span>
  );
  return (
    <div class="callout outcome" data-kind={kind} data-status={status}>
      <Icon name={icon} />
      <strong>{word}</strong>
      {text.length <= SHORT && text === plain && !text.includes("\n")
        ? <div>{preview}</div>
        : (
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

/** Markdown's commonest marks are only noise once the lines run together. */
function withoutMarks(text: string): string {
  return text
    .replace(/^(?:#{1,6} |```.*|[|:-][ |:-]{2,}$)/gm, "")
    .replace(/(?<!\w)(\*\*|`)(\S[^\n]*?)\1/g, "$2");
}

export function WholeOutcome({ traceId, outcome }: OutcomeProps): VNode {
  const { kind, text, spanId, cut } = outcome;
  return (
    <>
      {kind === "answer" && !/^[[{]"/.test(text) ? <Prose text={text} /> : <pre>{text}</pre>}
      {cut && <a class="link" href={spanAddress(traceId, spanId)}>Read the rest in its span</a>}
    </>
  );
}
