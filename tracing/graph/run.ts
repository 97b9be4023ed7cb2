import { type Attributes, type Context, context, createContextKey } from "@opentelemetry/api";
import { randomUUID } from "node:crypto";
import { ATTR, CANCELLED_EVENT } from "../attributes.ts";
import { readRunConfig } from "../context/run_config.ts";
import { type ControlFlow, controlFlow, type Interrupt } from "../control_flow.ts";
import { CUT_SHORT, SpanRecorder } from "../span_recorder.ts";
import type { Scope } from "../scope.ts";
import { withThread } from "../context/session.ts";
import { inputWithIds, isCommand } from "../values/langchain_shapes.ts";
import { guarded } from "../warn.ts";
import { type Lineage, MAIN_BRANCH } from "./lineage.ts";
import type { Diagram } from "./mermaid.ts";

/** How a run or a node ended. */
export type Status = "completed" | "paused" | "failed" | "cancelled";

/** What is known of a run when it starts. */
export interface RunStart {
  graphName: string;
  diagram?: Diagram;
  input: unknown;
  threadId?: string;
  /** Whether it runs inside another graph's task, traced or not. */
  nested: boolean;
  signal?: AbortSignal;
  /** LangChain's configs: the graph's own, and that of the call. */
  configs: unknown[];
  /** Is called with the interrupts of a run that pauses. */
  onPause?(questions: Interrupt[]): void;
}

/** A node that has not ended. */
export interface OpenNode {
  /** Ends it because its run has ended. */
  abandon(status: Status): void;
}

/** The event of a paused run and of the node that paused it. */
export const INTERRUPT_EVENT = "nodestep.interrupt";

const INPUT = "nodestep.input";
const RUN = createContextKey("nodeartifact run");

/** The innermost traced run that the calling code is part of. */
export function activeRun(): Run | undefined {
  return context.active().getValue(RUN) as Run | undefined;
}

/** One run of a graph, and its span. */
export class Run {
  readonly recorder: SpanRecorder;
  readonly context: Context;
  readonly graphName: string;
  readonly diagram: Diagram | undefined;
  readonly threadId: string;
  readonly openNodes: Set<OpenNode> = new Set();
  /** The events of the interrupts that its nodes raised. */
  readonly interrupts: Attributes[] = [];
  /** The interrupts themselves. They are kept only if there is an `onPause`. */
  readonly questions: Interrupt[] | undefined;
  /** The task that failed first in the current superstep. */
  failedTask: string | undefined;
  /** The state after the last superstep that finished. */
  state: unknown;
  #branchId: string;
  #input: unknown;
  #inputRecorded = false;
  #hasEnded = false;
  #step = -1;
  #engineStep: unknown;
  readonly #taskIds = new Map<unknown, string>();
  readonly #copies = new Map<string, number>();
  readonly #signal: AbortSignal | undefined;
  readonly #onPause: RunStart["onPause"];
  readonly #cancel = (): void => guarded("end a run's span", () => this.end("cancelled"));

  constructor(scope: Scope, start: RunStart) {
    const { graphName, diagram, input, threadId, nested, signal, configs } = start;
    const { parent, runName } = readRunConfig(...configs);
    const outer = activeRun();
    const runId = randomUUID();
    this.graphName = graphName;
    this.diagram = diagram;
    this.threadId = threadId ?? outer?.threadId ?? randomUUID();
    this.#branchId = outer ? outer.#branchId : MAIN_BRANCH;
    this.#input = input;
    this.#signal = signal;
    this.#onPause = start.onPause;
    this.questions = start.onPause && [];
    const attributes = { [ATTR.graphName]: graphName };
    // A router on START calls models and tools before there is a node.
    this.recorder = new SpanRecorder(
      { ...scope, node: { attributes }, call: undefined },
      `nodestep.graph ${runName ?? graphName}`,
      { [ATTR.threadId]: this.threadId, [ATTR.runName]: runName, ...attributes },
      { parent: withThread(parent, threadId) },
    );
    this.context = this.recorder.context.setValue(RUN, this);
    this.identify({ runId, rootRunId: runId, branchId: this.#branchId });
    if (diagram && this.recorder.open) {
      this.recorder.setEncoded(ATTR.mermaid, { text: diagram.source, partial: false });
    }
    // The input is recorded now, so that the first announcement has it even if the checkpointer is
    // slow.
    if (!nested) this.recordInput();
    signal?.addEventListener("abort", this.#cancel);
    this.recorder.atExit((ending) => {
      if (ending === "failed") this.recorder.failWith(CUT_SHORT);
      this.end(ending === "failed" ? "failed" : "cancelled");
    });
  }

  /** Records the run's place in its thread. */
  identify({ runId, rootRunId, branchId }: Lineage): void {
    this.#branchId = branchId;
    this.recorder.set({
      "nodestep.run_id": runId,
      "nodestep.root_run_id": rootRunId,
      "nodestep.branch_id": branchId,
    });
  }

  /**
   * Records the input, or the answers of a resume. `engineResumes` is LangGraph's own flag, which
   * is the only sign that a subgraph resumes.
   */
  recordInput(engineResumes = false): void {
    if (this.#inputRecorded) return;
    this.#inputRecorded = true;
    const input = this.#input;
    const answers = isCommand(input) ? input.resume : undefined;
    const resuming = engineResumes || input == null || answers != null;
    this.recorder.set({ "nodestep.resuming": resuming });
    if (answers != null) this.recorder.setJson("nodestep.resume", answers);
    if (resuming) this.#input = undefined;
    else this.recorder.setJson(INPUT, input);
  }

  /** Records the state that the first node starts from, which includes the input. */
  recordStateBefore(state: unknown): void {
    if (!this.recorder.capturing) return;
    this.recorder.setJson(ATTR.stateBefore, state);
    const input = inputWithIds(this.#input, state);
    if (input) this.recorder.setJson(INPUT, input);
  }

  /** Numbers a task as nodestep does: steps from 0, and `name`, `name[1]` within a step. */
  place(name: string, engineStep: unknown, engineTask: unknown): { step: number; taskId: string } {
    if (engineStep !== this.#engineStep || this.#step < 0) {
      this.#engineStep = engineStep;
      this.#step++;
      this.#taskIds.clear();
      this.#copies.clear();
      this.failedTask = undefined;
    }
    let taskId = this.#taskIds.get(engineTask);
    if (taskId === undefined) {
      const copies = this.#copies.get(name) ?? 0;
      taskId = copies > 0 ? `${name}[${copies}]` : name;
      this.#copies.set(name, copies + 1);
      if (engineTask !== undefined) this.#taskIds.set(engineTask, taskId);
    }
    return { step: this.#step, taskId };
  }

  /** Ends a run that threw. LangGraph also throws to pause a run or to hand over to its parent. */
  endByThrow(error: unknown): void {
    const statuses: Record<ControlFlow, Status> = {
      interrupt: "paused",
      drain: "cancelled",
      handover: "completed",
    };
    const flow = controlFlow(error);
    const status = flow ? statuses[flow] : this.#signal?.aborted ? "cancelled" : "failed";
    if (status === "failed") this.recorder.fail(error);
    this.end(status);
  }

  /** Ends the run and the nodes that it leaves behind. Only the first call counts. */
  end(status: Status): void {
    this.#signal?.removeEventListener("abort", this.#cancel);
    const { recorder } = this;
    if (status === "paused" && !this.#hasEnded) this.#onPause?.(this.questions!);
    this.#hasEnded = true;
    if (!recorder.open) return;
    for (const node of this.openNodes) node.abandon(status);
    this.recordInput();
    if (this.state !== undefined) recorder.setJson("nodestep.state.after", this.state);
    if (status === "cancelled") recorder.event(CANCELLED_EVENT);
    if (status === "paused") {
      for (const interrupt of this.interrupts) recorder.event(INTERRUPT_EVENT, interrupt);
    }
    recorder.set({ "nodestep.status": status });
    recorder.end();
    // The state is released, because a socket or timer made during the run keeps this object alive.
    this.state = this.#input = undefined;
  }
}
