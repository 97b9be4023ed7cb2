import type { VNode } from "preact";
import { Icon } from "../icons.tsx";
import { Cost, Tokens } from "../spend.tsx";
import { Figure } from "../trace/figure.tsx";
import { MessageList } from "../values/message_list.tsx";
import { formatMillis } from "../../model/text/format.ts";
import type { Sending } from "./use_attempt.ts";

/** An answer with its figures, or as much of it as has come. `null` before anything is sent. */
export function AnswerPanel({ title, shown }: { title: string; shown: Sending | null }): VNode {
  const answer = shown?.answer;
  const isWhole = answer && answer.messages.length > 0;
  return (
    <section class="panel try-answer" aria-label={title} aria-busy={shown !== null && !answer}>
      <div class="panel-header">
        <h3>{title}</h3>
        <span class="faint truncate" role="status">
          {shown && (answer ? answer.model : "Answering…")}
        </span>
      </div>
      <div class="panel-body">
        {!shown && <p class="faint">Edit the call and send it. No tool is run.</p>}
        {answer && (isWhole || !answer.error) && (
          <dl class="figures">
            <Figure name="Tokens">
              <Tokens {...answer} />
            </Figure>
            <Figure name="Cost">
              <Cost cost={answer.cost} />
            </Figure>
            <Figure name="Duration">{formatMillis(answer.durationMs)}</Figure>
          </dl>
        )}
        {isWhole ? <MessageList messages={answer.messages} open /> : (
          <>
            {shown?.reasoning && <p class="try-text faint">{shown.reasoning}</p>}
            {shown?.text && <p class="try-text">{shown.text}</p>}
          </>
        )}
        {answer?.error && (
          <div class="callout" data-status="failed" role="alert">
            <Icon name="failed" />
            <p>{answer.error}</p>
          </div>
        )}
      </div>
    </section>
  );
}
