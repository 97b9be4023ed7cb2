import type { JSX } from "preact";
import type { Interrupt, SpanError } from "../../model/reading/mod.ts";
import { errorText } from "../../model/conventions/open_telemetry.ts";
import { approvalsIn } from "../../model/reading/interrupts.ts";
import { clip } from "../../model/text/format.ts";
import { Icon } from "../icons.tsx";
import { Fold } from "../span/fold.tsx";
import { PlainText } from "../values/plain_text.tsx";
import { Value } from "../values/value.tsx";
import type { RunOutline, StepDetail, StepOutline } from "./replay_data.ts";

/** A failure or a pause that belongs to no step, such as an error in a router. */
export function RunNotices({ run }: { run: RunOutline }): JSX.Element {
  return (
    <>
      {run.error && <Failure title="The run failed" error={run.error} />}
      {run.interrupts.map((interrupt, key) => <Pause key={key} interrupt={interrupt} />)}
    </>
  );
}

/** Why a step did not complete, and the tools that failed in it. */
export function StepNotices(
  { step, detail }: { step: StepOutline; detail: StepDetail },
): JSX.Element {
  const failed = detail.calls.filter(({ type, name, error }) =>
    type === "tool" && error && step.failedTools.includes(name)
  );
  return (
    <>
      {detail.error && (
        <Failure
          title={failed.length === 1 ? `Failed in ${failed[0].name}` : "This step failed"}
          error={detail.error}
        />
      )}
      {detail.interrupts.map((interrupt, key) => <Pause key={key} interrupt={interrupt} />)}
      {step.status === "stopped" && (
        <div class="callout" data-status="stopped">
          <Icon name="stopped" />
          <p>
            <strong>Stopped.</strong> {step.abandoned
              ? "This step began, and its end never arrived. Its process may have been killed."
              : "The run was cancelled before this step finished."}
          </p>
        </div>
      )}
      {!detail.error && failed.length > 0 && (
        <div class="callout" data-status="failed">
          <Icon name="warning" />
          <div class="notice-text" tabIndex={0}>
            {failed.map(({ spanId, name, error }) => (
              <div key={spanId}>
                <strong>Tool error in {name}</strong>
                <PlainText text={error!} />
              </div>
            ))}
          </div>
        </div>
      )}
    </>
  );
}

function Failure({ title, error }: { title: string; error: SpanError }): JSX.Element {
  return (
    <div class="callout" data-status="failed">
      <Icon name="failed" />
      <div class="notice-text" tabIndex={0}>
        <strong>{title}</strong>
        <PlainText text={errorText(error)} />
        {error.stack && (
          <Fold title="Stack trace">
            <PlainText text={error.stack} />
          </Fold>
        )}
      </div>
    </div>
  );
}

function Pause({ interrupt: { key, payload, shortened } }: { interrupt: Interrupt }): JSX.Element {
  return (
    <div class="callout" data-status="paused">
      <Icon name="paused" />
      <div class="notice-pause">
        <p>
          <strong>Paused for an answer</strong> <code class="muted">{key}</code>
        </p>
        {approvalsIn(payload ?? "").map((text, at) => <p key={at}>{clip(text, 500)}</p>)}
        {payload !== null && (
          <Value text={payload} label="interrupt payload" shortened={shortened} compact />
        )}
      </div>
    </div>
  );
}
