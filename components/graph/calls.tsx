import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Value as Recorded } from "../../model/reading/mod.ts";
import { formatCost, formatCount, formatMillis } from "../../model/text/format.ts";
import type { Message } from "../../model/messages/messages.ts";
import { spanAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { CallLinks } from "../rerun/links.tsx";
import { Tokens } from "../spend.tsx";
import { StatusLabel, TypeIcon } from "../status.tsx";
import { TryAgain } from "../try_again.tsx";
import { MessageList } from "../values/message_list.tsx";
import { useFetched } from "../browser/use_fetched.ts";
import { Value } from "../values/value.tsx";
import { Windowed } from "../windowed.tsx";
import { dataAddress, graphAddress, type RunPlace } from "../../model/views/graph_addresses.ts";
import type { CallDetail, CallOutline, ChildRun, StepDetail } from "./replay_data.ts";

/** Links to the sub-agents and child graphs that a step ran. */
export function ChildRuns({ place, runs }: { place: RunPlace; runs: ChildRun[] }): JSX.Element {
  return (
    <>
      {runs.map(({ spanId, name, question, status }) => (
        <a key={spanId} class="child-run" href={graphAddress({ ...place, run: spanId })}>
          <TypeIcon type="run" />
          <span class="truncate">
            <b>{name}</b> <span class="muted">{question}</span>
          </span>
          {status !== "completed" && <StatusLabel status={status} badge />}
          <span class="child-run-open">
            Open run<Icon name="right" />
          </span>
        </a>
      ))}
    </>
  );
}

export function CallList(
  { place, detail }: { place: RunPlace; detail: StepDetail },
): JSX.Element | null {
  const { spanId, callCount } = detail;
  const [wantsAll, setWantsAll] = useState(false);
  const url = wantsAll ? `${dataAddress(place, `steps/${spanId}`)}&allCalls` : undefined;
  const { data: { calls } = detail, error, retry } = useFetched<StepDetail>(url, "json", detail);
  if (callCount === 0) return null;
  return (
    <div class="step-calls">
      <h3 class="section-title">
        Calls <span class="faint number">{formatCount(callCount)}</span>
      </h3>
      <div class="calls">
        <Windowed
          count={calls.length}
          rowHeight={56}
          row={(at) => (
            <Call
              key={calls[at].spanId}
              traceId={place.traceId}
              call={calls[at]}
              first={calls.findIndex(({ type }) => type === calls[at].type) === at}
            />
          )}
        />
      </div>
      {calls.length < callCount && (
        <p class="value-note" role="status">
          {error
            ? (
              <>
                The calls could not be loaded. {error} <TryAgain retry={retry} />
              </>
            )
            : wantsAll
            ? "Loading all calls…"
            : (
              <>
                These are the first calls, and all that failed.{" "}
                <button type="button" class="button needs-script" onClick={() => setWantsAll(true)}>
                  Show all {formatCount(callCount)} calls
                </button>
              </>
            )}
        </p>
      )}
    </div>
  );
}

/**
 * Remembers by type whether the reader left a call open. If so, the next step's first call of that
 * type opens too.
 */
const leftOpen = { model: false, tool: false };

function Call(
  { traceId, call, first }: { traceId: string; call: CallOutline; first: boolean },
): JSX.Element {
  const { spanId, type, status, durationMs, error, result } = call;
  const [open, setOpen] = useState(first && leftOpen[type]);
  const url = open ? `/traces/${traceId}/calls/${spanId}` : undefined;
  const { data, error: failure, retry } = useFetched<CallDetail>(url, "json", status);
  const [asked, answered] = type === "tool" ? ["Arguments", "Result"] : ["Input", "Output"];
  return (
    <details
      class="call"
      open={open}
      onToggle={(event) => setOpen(leftOpen[type] = event.currentTarget.open)}
    >
      <summary>
        <TypeIcon type={type} />
        <code class="call-title truncate">{call.title}</code>{" "}
        <span class="call-figures number">
          {status !== "completed" && <StatusLabel status={status} />}
          {(call.inputTokens ?? call.outputTokens) !== null && <Tokens {...call} />}
          {call.cost !== null && <span>{formatCost(call.cost, call)}</span>}
          {durationMs !== null && <span>{formatMillis(durationMs)}</span>}
        </span>
        <Icon name="right" class="message-chevron" />
        {(error ?? result) && (
          <code class="call-result truncate" data-status={status}>
            {error ?? `→ ${result}`}
          </code>
        )}
      </summary>
      <div class="call-body">
        {failure && (
          <p class="value-note">
            The call could not be loaded. {failure} <TryAgain retry={retry} />
          </p>
        )}
        {data && <Side name={asked} messages={data.messages.input} value={data.input} />}
        {data && <Side name={answered} messages={data.messages.output} value={data.output} open />}
        <p class="actions">
          {type === "model" && !!data?.messages.input.length && (
            <CallLinks traceId={traceId} spanId={spanId} />
          )}
          <a href={spanAddress(traceId, spanId)}>Attributes and events</a>
        </p>
      </div>
    </details>
  );
}

interface SideProps {
  name: string;
  messages: Message[];
  value: Recorded | null;
  open?: boolean;
}

function Side({ name, messages, value, open }: SideProps): JSX.Element | null {
  if (!value && messages.length === 0) return null;
  return (
    <>
      <h4 class="section-title">{name}</h4>
      {value
        ? <Value label={name} {...value} compact />
        : <MessageList messages={messages} open={open} />}
    </>
  );
}
