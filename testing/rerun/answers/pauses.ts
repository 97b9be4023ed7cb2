// Checks a graph's pauses and resumes against the recording, and resumes a run that the test left
// paused.
import { NODESTEP } from "../../../model/conventions/nodestep.ts";
import { spanInterrupts } from "../../../model/reading/read_span.ts";
import type { CallRequest } from "../../../model/rerun/recording/call_request.ts";
import { isKeyedByInterrupt } from "../../../model/rerun/matching/forms.ts";
import type { CallRecord } from "../../../model/rerun/recording/call_record.ts";
import { stringifyJson } from "../../../model/text/json.ts";
import type { Interrupt } from "../../../tracing/control_flow.ts";
import type { GraphRun, GraphWatch } from "../../../tracing/rerun_hooks.ts";
import { isCommand } from "../../../tracing/values/langchain_shapes.ts";
import { asRecorded } from "../describe.ts";
import { langChain } from "../imports.ts";
import { type Rerun, reserve, take } from "../state.ts";

/** A run that has paused as the recorded one did. */
interface Pause {
  run: GraphRun;
  record: CallRecord;
  questions: Interrupt[];
}

export class Pauses {
  /** How many runs have been resumed. */
  resumes = 0;
  #waiting: Pause[] = [];
  /** The resume to make in place of the next run that starts. */
  #redirect: { pause: Pause; input: unknown } | undefined;

  constructor(private readonly rerun: Rerun) {}

  /** @throws {RerunError} when the run is resumed with another answer than the recorded one. */
  watch(run: GraphRun): GraphWatch {
    const redirect = this.#redirect;
    this.#redirect = undefined;
    if (redirect) {
      const { run: { start, threadId } } = redirect.pause;
      const configurable = { ...run.config?.configurable, thread_id: threadId };
      return { redirected: start(redirect.input, { ...run.config, configurable }) };
    }
    // Other SDKs record pauses too loosely to check them.
    if (
      !this.rerun.replay.recording.calls.some(({ span }) => span.attributes.has(NODESTEP.runId))
    ) return {};
    const answer = isCommand(run.input) ? run.input.resume : undefined;
    this.#waiting = this.#waiting.filter((pause) => pause.run.threadId !== run.threadId);
    if (run.input == null || answer != null) {
      this.resumes++;
      take(this.rerun, graphRequest("resume", asRecorded(answer, NODESTEP.resume)));
    }
    return {
      onPause: (questions) => {
        const asked = graphRequest(
          "pause",
          questions.map(({ value }) => asRecorded(value, "payload")),
        );
        // The run has ended, so a divergence is left for the rerun to throw.
        const answer = reserve(() => take(this.rerun, asked));
        const record = !this.rerun.replay.failure && answer();
        if (record) this.#waiting.push({ run, record, questions });
      },
    };
  }

  /**
   * Turns the next run that starts into the resume of a paused one. Returns false if none is
   * paused.
   */
  async prepareResume(): Promise<boolean> {
    const { replay } = this.rerun;
    const threadOf = ({ call }: CallRecord): unknown => call.span.attributes.get(NODESTEP.thread);
    for (const pause of this.#redirect ? [] : this.#waiting.splice(0, 1)) {
      const next = replay.recording.records.find((record) =>
        record.time > pause.record.time && record.kind === "resume" &&
        threadOf(record) === threadOf(pause.record)
      );
      // The recorded thread went on with a new question, and left this pause unanswered.
      const isOvertaken = replay.recording.records.some((record) =>
        record.kind === "pause" && record.time > pause.record.time &&
        record.time < (next?.time ?? 0n) &&
        threadOf(record) === threadOf(pause.record)
      );
      if (!next || isOvertaken || replay.isMade(next)) return await this.prepareResume();
      const { Command } = await langChain("langgraph");
      const resume = replay.comparer.prepareResult(answerFor(pause, next.given));
      this.#redirect = { pause, input: resume == null ? null : new Command({ resume }) };
      return true;
    }
    return false;
  }
}

function graphRequest(kind: "pause" | "resume", given: unknown): CallRequest {
  return { kind, name: "a graph", given, isOwn: true };
}

/**
 * Answers to several interrupts are keyed by their ids, so the keys are changed to this run's ids.
 */
function answerFor({ record, questions }: Pause, answer: unknown): unknown {
  if (!isKeyedByInterrupt(answer)) return answer;
  const open = [...questions];
  return Object.fromEntries(
    spanInterrupts(record.call.span).flatMap(({ id, payload }) => {
      const at = open.findIndex(({ value }) =>
        stringifyJson(asRecorded(value, "payload")) === payload
      );
      const [question] = open.splice(Math.max(at, 0), 1);
      return id! in answer && question ? [[question.id, answer[id!]]] : [];
    }),
  );
}
