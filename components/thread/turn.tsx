import type { VNode } from "preact";
import { formatCount, formatMillis } from "../../model/text/format.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { timelineAddress } from "../../model/views/addresses.ts";
import { CompareWithEdited } from "../compare/edit_link.tsx";
import { Icon } from "../icons.tsx";
import { Cost, Tokens } from "../spend.tsx";
import { Labels, StatusIcon, StatusLabel, TypeIcon } from "../status.tsx";
import { Time } from "../time.tsx";
import { OutcomeLine, WholeOutcome } from "../trace/outcome_line.tsx";
import type { RunLink, Turn } from "../../model/views/thread.ts";

const WITHOUT_OUTCOME = {
  completed: "No answer was recorded.",
  failed: "It failed without a recorded cause.",
  paused: "It paused.",
  stopped: "Stopped before it answered.",
  running: "Working…",
};

interface TurnProps {
  turn: Turn;
  addressOf: (run: RunLink) => string;
}

/** What was asked, the tools that the run used, and how it came out. */
export function TurnView({ turn, addressOf }: TurnProps): VNode {
  const { number, summary, branch, edits, editedBy, outcome, resumedWith } = turn;
  const { traceId, status } = summary;
  const runLink = (run: RunLink): VNode => (
    <a class="link" href={addressOf(run)}>run {run.number}</a>
  );
  // The turn shows these two labels elsewhere.
  const labels = summary.labels.filter((label) => !/^(resumed|edit of)/.test(label));
  return (
    <li id={`run-${traceId}`} class="turn" data-branch={branch ?? undefined}>
      <StatusIcon status={status} />
      <div class="turn-head">
        <h2>
          <a href={`/traces/${traceId}`}>Run {number}</a>
        </h2>
        {status !== "completed" && <StatusLabel status={status} />}
        {branch && (
          <span class="badge run-label" title={`Branch ${branch}`}>
            <Icon name="branch" />
            <span class="truncate">{branch}</span>
          </span>
        )}
        <Labels labels={labels} />
        {edits && <span>edit of {runLink(edits)}</span>}
        {editedBy && <span>replaced by {runLink(editedBy)}</span>}
        <Time iso={summary.startTime} />
      </div>
      <div class="turn-question">
        <Icon name={resumedWith === null ? "user" : "play"} />
        {resumedWith === null ? <p>{traceTitle(summary)}</p> : <Resumed turn={turn} />}
      </div>
      {turn.toolCount > 0 && <Tools turn={turn} />}
      {outcome && outcome.kind !== "answer"
        ? <OutcomeLine traceId={traceId} outcome={outcome} />
        : (
          <div class="turn-answer">
            <TypeIcon type="model" />
            <div>
              {outcome
                ? <WholeOutcome traceId={traceId} outcome={outcome} />
                : <p class="faint">{WITHOUT_OUTCOME[status]}</p>}
            </div>
          </div>
        )}
      <div class="turn-foot number">
        <span>{formatMillis(summary.durationMs)}</span>
        {(summary.inputTokens ?? summary.outputTokens) !== null && <Tokens {...summary} />}
        {summary.cost !== null && <Cost {...summary} />}
        {summary.models.length > 0 && <span class="truncate">{summary.models.join(", ")}</span>}
        <CompareWithEdited summary={summary} />
        <a class="link" href={`/traces/${traceId}`} aria-label={`Open trace of run ${number}`}>
          Open trace
        </a>
      </div>
    </li>
  );
}

function Resumed({ turn: { resumedWith, exchanges } }: { turn: Turn }): VNode {
  if (!resumedWith) return <p>Resumed</p>;
  if (exchanges.length === 0) {
    return (
      <p>
        Resumed with <code>{resumedWith}</code>
      </p>
    );
  }
  return (
    <div>
      <p>Resumed with</p>
      <ul class="turn-exchanges">
        {exchanges.map(({ question, answer }, key) => (
          <li key={key}>
            <span class="muted">{question}</span> → <code>{answer}</code>
          </li>
        ))}
      </ul>
    </div>
  );
}

function Tools({ turn: { summary: { traceId }, tools, toolCount } }: { turn: Turn }): VNode {
  return (
    <ul class="turn-tools" aria-label="Tool calls">
      {tools.map(({ spanId, call, failed }) => (
        <li key={spanId}>
          <a href={timelineAddress(traceId, spanId)}>
            <TypeIcon type="tool" />
            <code class="truncate">{call}</code>
            {failed && <span class="badge" data-status="failed">failed</span>}
          </a>
        </li>
      ))}
      {toolCount > tools.length && (
        <li>
          <a href={`${timelineAddress(traceId)}?show=tool`}>
            <Icon name="plus" />
            {formatCount(toolCount - tools.length)} more
          </a>
        </li>
      )}
    </ul>
  );
}
