import { ATTR, CANCELLED_EVENT } from "../attributes.ts";
import { StepSpan } from "../calls/step.ts";
import { controlFlow, isAbortOf } from "../control_flow.ts";
import type { Scope } from "../scope.ts";
import { Tuple } from "../values/plain.ts";
import type { OpenNode, Run, Status } from "./run.ts";

/** One attempt at a `task()` of the functional API. */
export interface TaskStart {
  /** The engine's id, which a retry repeats. */
  id: string;
  name: string;
  args: unknown[];
  /** Whether its result comes from the cache or from a checkpoint. */
  cached?: true;
}

const UNFINISHED_TASK = "the run failed before this task finished";

/** A task's span. A task can outlive the node that called it, so it ends with the run at the latest. */
export class TaskSpan extends StepSpan implements OpenNode {
  readonly #run: Run;
  readonly #id: string;

  constructor(run: Run, scope: Scope, { id, name, args, cached }: TaskStart) {
    const { attributes = {}, taskErrors, signal } = scope.node ?? {};
    super({ ...scope, node: { attributes, taskErrors, signal } }, {
      name: `nodestep.task ${name}`,
      attributes: { "nodestep.task.name": name, [ATTR.cached]: cached },
    });
    this.#run = run;
    this.#id = id;
    this.record("input", { args: new Tuple(args), kwargs: {} });
    taskErrors?.delete(id);
    run.openNodes.add(this);
  }

  override threw(error: unknown): void {
    const { signal, taskErrors } = this.recorder.scope.node!;
    if (isAbortOf(signal, error)) return this.abandon("failed");
    if (!controlFlow(error)) taskErrors?.set(this.#id, error);
    super.threw(error);
  }

  abandon(status: Status): void {
    if (status === "failed") this.recorder.failWith(UNFINISHED_TASK);
    else this.recorder.event(CANCELLED_EVENT);
    this.end();
  }

  protected override end(): void {
    this.#run.openNodes.delete(this);
    super.end();
  }
}
