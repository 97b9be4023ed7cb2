import { context, type TracerProvider } from "@opentelemetry/api";
import { clearTimeout, setTimeout } from "node:timers";
import { spanStatus } from "../../model/reading/read_span.ts";
import { ALL_KINDS } from "../../model/rerun/recording/call_request.ts";
import { RerunError } from "../../model/rerun/errors.ts";
import { readRecording } from "../../model/rerun/recording/recording.ts";
import { Replay } from "../../model/rerun/replay.ts";
import { type Turn, turnsOf } from "../../model/rerun/recording/turns.ts";
import { ensureContextManager } from "../../tracing/context/context_manager.ts";
import { startZeroConfig } from "../../tracing/enable_tracing.ts";
import { localOtlp } from "../../tracing/export/exporters.ts";
import { ExportProcessor } from "../../tracing/export/processor.ts";
import { traceInstalledClasses } from "../../tracing/langchain/discovery.ts";
import { createProvider, settingsOf } from "../../tracing/provider.ts";
import {
  LIBRARY,
  openScope,
  type Scope,
  setProviderCapture,
  withScope,
} from "../../tracing/scope.ts";
import { maskText } from "../../tracing/secrets/mask.ts";
import { wrapFetch } from "../wrap_fetch.ts";
import { blockBypasses } from "./bypasses.ts";
import { restoreContext } from "./imports.ts";
import { checkRerunOptions, type RerunOptions } from "./options.ts";
import { withMessages } from "./revive.ts";
import { savePathOf, saveRun, toJsonLines } from "./save.ts";
import { locate, namingSource, readSource, type RecordingSource } from "./source.ts";
import { RecordedAnswers } from "./answers/recorded_answers.ts";
import { type Rerun, withPlace, withRerun } from "./state.ts";

/** What the recorded program was given. */
// deno-lint-ignore no-explicit-any
export interface RecordedRun<Input = any> {
  /** A graph's or a chain's input, a method's first argument, or else the user's question. */
  readonly input: Input;
  /** All the arguments of a method. */
  // deno-lint-ignore no-explicit-any
  readonly args: any[];
  /** The input of every turn of a thread, for work that goes through them by itself. */
  readonly inputs: Input[];
  /** The answers that pauses were resumed with, for work that resumes them by itself. */
  readonly resumes: unknown[];
}

const ADVICE = {
  live: 'pass { liveFrom: "divergence" }',
  runTools: "pass { runTools: true }",
  runNewTools: 'pass { runTools: "new" }',
};
/**
 * How long work may go on after the rerun has stopped, before `rerun` rejects without waiting for
 * it.
 */
const GRACE_PERIOD_MS = 2_000;

/**
 * Runs `work`, and answers its model calls, tool calls, retrievals and approvals from a recording.
 * No model is paid and no tool runs, unless `options` say so.
 *
 * Work that reads `input` is called once for each turn of a recorded thread. Work that leaves a
 * graph paused is called again, and its graph then goes on with the recorded answer.
 *
 * @returns what the work gave last.
 * @throws {DivergenceError} when the work asks for something that the recording does not have, or
 * leaves a recorded call unmade.
 * @throws {RerunError} when the recording is shortened, has no content or cannot be read.
 *
 * @example
 * ```ts
 * const { messages } = await rerun("refund.jsonl", ({ input }) => agent.invoke(input));
 * ```
 */
// deno-lint-ignore no-explicit-any
export async function rerun<T, Input = any>(
  recording: RecordingSource,
  work: (run: RecordedRun<Input>) => T,
  options: RerunOptions = {},
): Promise<Awaited<T>> {
  if (typeof work !== "function") {
    throw new TypeError("Cannot rerun: pass a function, as in rerun(file, ({ input }) => …)");
  }
  checkRerunOptions(options);
  const location = locate(recording);
  const savePath = savePathOf(location, options.save);
  const { liveFrom, runTools } = options;
  const [replay, turns] = await namingSource(location, async () => {
    const read = await readRecording(await readSource(location));
    const settings = { kinds: ALL_KINDS, liveFrom, runTools, mask: maskText, advice: ADVICE };
    return [new Replay(read, settings), turnsOf(read)] as const;
  });
  const state: Rerun = { replay, options, graphTools: new Set(), replaced: new Set() };

  ensureContextManager();
  wrapFetch();
  traceInstalledClasses();
  // A run with the real model is one to look at, so it goes to the viewer if nothing else is set.
  if (replay.mayGoLive && !location.server) startZeroConfig();
  const fallback = fallbackProvider(replay.mayGoLive ? location.server : undefined);
  const answers = new RecordedAnswers(state, fallback.getTracer(LIBRARY.name, LIBRARY.version));
  const scope: Scope = {
    ...openScope({}) ?? openScope({ tracerProvider: fallback })!,
    rerun: answers,
  };
  const active = withPlace(withRerun(withScope(context.active(), scope), state), undefined);
  const unblock = blockBypasses();
  try {
    const value = await untilStopped(
      replay,
      context.with(active, () => runTurns(state, answers, turns, work)),
    );
    replay.finish();
    const unused = Object.keys(options.replace ?? {}).find((name) => !state.replaced.has(name));
    if (unused) {
      throw new RerunError(`Cannot replace the result of ${unused}: no such tool was called.`);
    }
    if (savePath) await saveRun(savePath, toJsonLines(answers.spans), ALL_KINDS);
    return value;
  } finally {
    unblock();
    await Promise.all([fallback.shutdown(), restoreContext()]);
  }
}

/** The provider for code that has none. Its spans go to the recording's `server`, or nowhere. */
function fallbackProvider(server?: string): TracerProvider & { shutdown(): Promise<void> } {
  const settings = settingsOf({});
  const processor = new ExportProcessor({ defaultSession: false });
  processor.update({ ...settings, exporters: server ? [localOtlp(server)] : [] });
  const provider = createProvider(processor);
  setProviderCapture(provider, settings.capture);
  return provider;
}

/**
 * Waits for the work. If the rerun has stopped, it throws that reason, whatever the work has
 * thrown.
 */
async function untilStopped<T>(replay: Replay, working: Promise<T>): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isOver = false;
  try {
    return await new Promise<T>((resolve, reject) => {
      replay.onStop(() => void (isOver || (timer = setTimeout(reject, GRACE_PERIOD_MS))));
      working.then(resolve, reject);
    });
  } catch (error) {
    throw replay.failure ?? error;
  } finally {
    isOver = true;
    clearTimeout(timer);
  }
}

async function runTurns<T, Input>(
  { replay }: Rerun,
  answers: RecordedAnswers,
  turns: Turn[],
  work: (run: RecordedRun<Input>) => T,
): Promise<Awaited<T>> {
  const { records } = replay.recording;
  const given = await withMessages(turns.map(({ args }) => args)) as Input[][];
  let [turn, readsInput] = [0, false];
  const argsNow =
    (): Input[] => (readsInput = true,
      replay.comparer.noteGiven(turns[turn]?.args),
      given[turn] ?? []);
  const run: RecordedRun<Input> = {
    get input() {
      return argsNow()[0];
    },
    get args() {
      return argsNow();
    },
    inputs: given.map(([input]) => input),
    resumes: records.filter(({ kind }) => kind === "resume").map(({ given }) => given),
  };

  /** The next turn to start, unless the work has yet to make a recorded call of an earlier one. */
  function nextTurn(): number | undefined {
    const begun = (answers.started.get(turns[0]?.call.span.name) ?? 0) - answers.pauses.resumes;
    const madeLast = records.findLast((record) => replay.isMade(record))?.time ?? -1n;
    const next = turns.findIndex(({ call }, at) =>
      at > turn && at >= begun && call.span.start > madeLast
    );
    const expectsEarlier = !replay.mayGoLive && replay.next &&
      replay.next.time < turns[next]?.call.span.start;
    return readsInput && next > 0 && !expectsEarlier && !replay.failure ? next : undefined;
  }

  while (true) {
    let value: Awaited<T>;
    try {
      value = await work(run);
    } catch (error) {
      // The recorded thread went on after this turn had failed.
      const next = turns[turn] && spanStatus(turns[turn].call.span) === "failed" && nextTurn();
      if (!next) throw error;
      turn = next;
      continue;
    }
    if (!replay.failure && await answers.pauses.prepareResume()) continue;
    const next = nextTurn();
    if (!next) return value;
    turn = next;
  }
}
