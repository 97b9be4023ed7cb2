// Gives spans to what LangGraph's loop runs beside its nodes: `task()` calls, and the nodes that
// its cache answers. Internals: `acceptPush`, `_matchCachedWrites`, and a task's `proc` and `writes`.
import { context } from "@opentelemetry/api";
import type { RunConfig } from "../context/run_config.ts";
import { NodeSpan } from "../graph/node.ts";
import type { Run } from "../graph/run.ts";
import { TaskSpan } from "../graph/task.ts";
import { traceCall } from "../observe/observe.ts";
import { activeScope } from "../scope.ts";
import { replaceMethod } from "../replace_method.ts";
import { END } from "../values/langchain_shapes.ts";
import { guarded } from "../warn.ts";

/** The parts of a `PregelExecutableTask` that are read. */
interface Task {
  id: string;
  name: string;
  input: unknown;
  config?: RunConfig;
  /** The path of a `task()` call ends in `true`. */
  path?: unknown[];
  proc: object;
  writes: [channel: string, value: unknown][];
}

const RETURN = "__return__";

/** Follows the tasks of `loop`, which is the engine of `run`. */
export function followTasks(
  run: Run,
  loop: { streamKeys: string | string[]; cache?: unknown },
): void {
  replaceMethod(loop, "acceptPush", async (acceptPush, args) => {
    const task = await acceptPush(...args) as Task | undefined;
    if (task) guarded("trace a task", () => traceTask(run, task));
    return task;
  });
  if (!loop.cache) return;
  replaceMethod(loop, "_matchCachedWrites", async (match, args) => {
    const matched = await match(...args) as { task: Task }[];
    guarded("trace a cached node", () => {
      for (const { task } of matched) {
        if (task.path?.at(-1) !== true) recordCachedNode(run, task, [loop.streamKeys].flat());
      }
    });
    return matched;
  });
}

function traceTask(run: Run, { id, name, input, proc, writes }: Task): void {
  const start = (cached?: true): TaskSpan | undefined => {
    const scope = activeScope();
    return scope &&
      new TaskSpan(run, scope, {
        id,
        name,
        args: input as unknown[],
        cached,
      });
  };
  // The cache or a checkpoint already has its result, and it will not run.
  const known = writes.find(([channel]) => channel === RETURN);
  if (known) start(true)?.returned(known[1]);
  replaceMethod(proc, "invoke", (invoke, args) => traceCall(start, () => invoke(...args)));
}

function recordCachedNode(run: Run, { name, input, config, writes }: Task, fields: string[]): void {
  const start = { name, input, config, cached: true } as const;
  const written = writes.filter(([channel]) => fields.includes(channel));
  // A workflow's state is the one value that it returns.
  const update = fields[0] === END ? written[0]?.[1] : Object.fromEntries(written);
  const repeats = new Set(written.map(([field]) => field)).size < written.length;
  context.with(run.context, () => new NodeSpan(run, start))
    .returned(repeats ? written.map(([field, value]) => ({ [field]: value })) : update);
}
