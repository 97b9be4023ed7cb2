// Reads a run's state and ancestry from LangGraph's loop, which needs no callbacks and no second
// read of the checkpoint. Internals: `PregelLoop`, as `Pregel._runLoop` receives it.
import { randomUUID } from "node:crypto";
import { clearTimeout, setTimeout } from "node:timers";
import { controlFlow } from "../control_flow.ts";
import {
  type Checkpoint,
  inherit,
  type Inheritance,
  MAIN_BRANCH,
  threadHeads,
} from "../graph/lineage.ts";
import type { Run } from "../graph/run.ts";
import { START } from "../values/langchain_shapes.ts";
import { describeError, guarded, warnOnce } from "../warn.ts";
import { followTasks } from "./tasks.ts";

interface Config {
  configurable?: Record<string, unknown>;
}

interface SavedCheckpoint {
  checkpoint: { id: string };
  metadata?: { source?: string };
  parentConfig?: Config;
}

/** The parts of `PregelLoop` that are read. */
export interface Loop {
  tick(...args: unknown[]): Promise<boolean>;
  status: string;
  isResuming: boolean;
  isNested: boolean;
  config: Config;
  tasks: Record<string, { name: string }>;
  channels: Record<string, { get(): unknown; isAvailable(): boolean }>;
  streamKeys: string | string[];
  checkpoint: { id: string };
  checkpointMetadata: { step: number };
  checkpointer?: { list(config: Config, options: object): AsyncIterable<SavedCheckpoint> };
  checkpointerPromises: Iterable<Promise<unknown>>;
}

/** The step of the empty checkpoint that a new thread starts on. */
const NEW_THREAD_STEP = -2;
const MAX_HISTORY = 1000;
const HISTORY_TIMEOUT_MS = 500;

/**
 * Observes `loop` while `drive` runs it. `run` ends with the loop, even if nobody reads its stream.
 */
export async function followLoop(run: Run, loop: Loop, drive: () => Promise<void>): Promise<void> {
  const observer = guarded("follow LangGraph's loop", () => new LoopObserver(run, loop));
  if (!observer) return drive();
  guarded("follow LangGraph's tasks", () => followTasks(run, loop));
  await observer.readAncestry();
  try {
    await drive();
  } catch (error) {
    guarded("end a run's span", () => run.endByThrow(error));
    throw error;
  }
  try {
    // A checkpoint that cannot be saved fails the run. LangGraph itself throws that next.
    await Promise.all(loop.checkpointerPromises ?? []);
  } catch (error) {
    return guarded("end a run's span", () => run.endByThrow(error));
  }
  const paused = observer.interrupted || loop.status !== "done";
  guarded("end a run's span", () => run.end(paused ? "paused" : "completed"));
}

class LoopObserver {
  interrupted = false;
  readonly #run: Run;
  readonly #loop: Loop;
  readonly #resuming: boolean;
  readonly #startId: string;
  #started = false;
  #inheritance: Inheritance | undefined;
  /** What the next run inherits from this one. */
  #forNextRun: Inheritance | undefined;
  #headId: string;

  constructor(run: Run, loop: Loop) {
    this.#run = run;
    this.#loop = loop;
    this.#resuming = loop.isResuming;
    this.#startId = this.#headId = loop.checkpoint.id;
    run.recordInput(this.#resuming);
    const tick = loop.tick.bind(loop);
    loop.tick = async (...args) => {
      try {
        const more = await tick(...args);
        this.#stepped();
        return more;
      } catch (error) {
        // A breakpoint comes after a whole step. Any other error may leave a step half applied, so
        // the state is not read then.
        if (controlFlow(error)) {
          this.interrupted = true;
          this.#stepped();
        }
        throw error;
      }
    };
  }

  /** Never rejects. Reads the history only for a fork, or a thread that this process has not run. */
  async readAncestry(): Promise<void> {
    const { checkpointer, isNested, config, checkpointMetadata } = this.#loop;
    if (!checkpointer || isNested || !this.#run.recorder.open) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      this.#inheritance = checkpointMetadata.step === NEW_THREAD_STEP
        ? { branchId: MAIN_BRANCH, forks: false }
        : config.configurable?.checkpoint_id
        ? undefined
        : threadHeads.get(this.#startId);
      if (this.#inheritance) return;
      const history: Checkpoint[] = [];
      const deadline = performance.now() + HISTORY_TIMEOUT_MS;
      await Promise.race([
        this.#readHistory(history, deadline),
        new Promise((resolve) => timer = setTimeout(resolve, HISTORY_TIMEOUT_MS)),
      ]);
      this.#inheritance = inherit(this.#startId, history);
    } catch (error) {
      const cause = describeError(error).text;
      warnOnce("history", `could not read a thread's history, so its branch is unknown: ${cause}`);
    } finally {
      clearTimeout(timer);
    }
  }

  async #readHistory(history: Checkpoint[], deadline: number): Promise<void> {
    const { checkpointer, config } = this.#loop;
    const thread = {
      configurable: { thread_id: config.configurable?.thread_id, checkpoint_ns: "" },
    };
    for await (const saved of checkpointer!.list(thread, { limit: MAX_HISTORY })) {
      history.push({
        id: saved.checkpoint.id,
        parentId: saved.parentConfig?.configurable?.checkpoint_id as string | undefined,
        tookInput: saved.metadata?.source === "input",
      });
      if (performance.now() > deadline) return;
    }
  }

  #stepped(): void {
    if (!this.#run.recorder.open) return;
    guarded("read a run's state", () => {
      this.#placeInThread();
      // The input reaches the state through a hidden first node.
      if (!this.#started && Object.values(this.#loop.tasks).some(({ name }) => name === START)) {
        return;
      }
      this.#run.state = readState(this.#loop);
      if (!this.#started) this.#run.recordStateBefore(this.#run.state);
      this.#started = true;
    });
  }

  #placeInThread(): void {
    if (!this.#inheritance) return;
    const { id } = this.#loop.checkpoint;
    const { forks, branchId: inherited, rootRunId: root } = this.#inheritance;
    // A fork is named after its first checkpoint, and a new run after the one that took its input.
    if (!this.#forNextRun && (id !== this.#startId || (this.#resuming && !forks))) {
      const runId = this.#resuming ? randomUUID() : id;
      const rootRunId = this.#resuming ? root ?? runId : runId;
      const branchId = forks ? id : inherited;
      this.#run.identify({ runId, rootRunId, branchId });
      this.#forNextRun = { rootRunId, branchId, forks: false };
    }
    if (!this.#forNextRun) return;
    threadHeads.delete(this.#headId);
    threadHeads.set(this.#headId = id, this.#forNextRun);
  }
}

function readState({ channels, streamKeys }: Loop): unknown {
  const hasValue = (key: string): boolean => channels[key]?.isAvailable();
  if (typeof streamKeys === "string") {
    return hasValue(streamKeys) ? channels[streamKeys].get() : null;
  }
  return Object.fromEntries(streamKeys.filter(hasValue).map((key) => [key, channels[key].get()]));
}
