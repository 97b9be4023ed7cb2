import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { REPLAYED, RERUN_OF } from "../../model/conventions/rerun.ts";
import { spanStatus } from "../../model/reading/read_span.ts";
import { RerunError } from "../../model/rerun/errors.ts";
import { readRecording, type Recording } from "../../model/rerun/recording/recording.ts";
import { Replay } from "../../model/rerun/replay.ts";
import { counted } from "../../model/text/format.ts";
import { printable } from "../../model/text/printable.ts";
import { findFiles } from "../../server/files/paths.ts";
import { savePathOf, saveRun } from "../../testing/rerun/save.ts";
import { locate, type Location, namingSource, readSource } from "../../testing/rerun/source.ts";
import { maskText } from "../../tracing/secrets/mask.ts";
import { Progress } from "../files/progress.ts";
import { checkServer, upload } from "../files/upload.ts";
import { splitIds } from "../shared/operands.ts";
import { ModelServer } from "./model_server.ts";
import { NewRun } from "./new_run.ts";
import { startProviderGuard } from "./provider_guard.ts";
import { Routing } from "./routing.ts";

export interface RerunFlags {
  server: string;
  thread?: boolean;
  runTools?: boolean;
  liveFrom?: number | string;
  replace: Record<string, string>;
  save?: boolean | string;
}

const ADVICE = { live: "add --live-from divergence", runTools: "add --run-tools" };
/** How long a program has to end by itself once the rerun has stopped, and again after SIGTERM. */
const GRACE_PERIOD_MS = 3_000;

/**
 * Returns the exit code. Messages go to standard error, so that standard output is the program's
 * alone.
 */
export async function runRerun(
  source: string,
  command: string[],
  flags: RerunFlags,
): Promise<number> {
  const location = locationOf(source, flags);
  const savePath = savePathOf(location, flags.save);
  const { liveFrom, runTools, replace } = flags;
  const replay = await namingSource(
    location,
    async () =>
      new Replay(await readRecording(await readSource(location)), {
        kinds: ["model"],
        liveFrom,
        runTools,
        mask: maskText,
        advice: ADVICE,
      }),
  );
  replay.guardUnaskedTools();
  const given = Deno.env.toObject();
  const routing = new Routing(given, replay.mayGoLive);
  const run = new NewRun(replay.recording);
  const isKept = replay.mayGoLive || savePath !== undefined;
  const server = new ModelServer({ replay, routing, replace, run: isKept ? run : undefined });
  const label = [
    given.OTEL_RESOURCE_ATTRIBUTES,
    `${RERUN_OF}=${run.original}`,
    `${REPLAYED}=${replay.mayGoLive ? "maybe" : "yes"}`,
  ];
  const code = await runProgram(command, replay, {
    ...given,
    ...routing.variables(server.origin),
    ...await startProviderGuard(replay, given),
    OTEL_RESOURCE_ATTRIBUTES: label.filter(Boolean).join(),
    // Another `nodeartifact` in the command would take this one's launcher for its own.
    NODEARTIFACT_LAUNCHER_PID: undefined,
  });

  const failure = failureOf(replay, server, replace);
  const lines = run.end(failure ?? (code === 0 ? undefined : `The program exited with ${code}.`));
  if (replay.isLive) say(await publish(location, flags.server, run, lines));
  if (failure) {
    say([failure, ...hintsOf(server, code)].join("\n"));
    return 1;
  }
  if (code !== 0 && (replay.isLive || !endsInFailure(replay.recording))) {
    say(`The model calls were answered, but the program exited with ${code}.`);
    return code;
  }
  if (savePath) await saveRun(savePath, lines, ["model"]);
  // With a numbered `--live-from`, earlier calls are answered even if they differ from the
  // recording.
  const isAsRecorded = (liveFrom ?? "divergence") === "divergence" && !replay.isLive &&
    !replay.next;
  const outcome = isAsRecorded ? "The run went as recorded" : "The run has ended";
  say(
    `${outcome}: ${counted(server.requests, "request")}.${
      savePath ? ` It is saved as ${savePath}.` : ""
    }`,
  );
  return 0;
}

function say(text: string): void {
  console.error(`nodeartifact: ${printable(text)}`);
}

function locationOf(source: string, { server, thread }: RerunFlags): Location {
  if (thread) return locate({ thread: source, server });
  if (/^https?:\/\//.test(source)) return locate(source);
  const { ids: [trace], paths } = splitIds([source], 1, " For a thread, add --thread.");
  return trace ? locate({ trace, server }) : locate(paths);
}

/** Gives the program's exit code, as a shell would. */
async function runProgram(
  [program, ...args]: string[],
  replay: Replay,
  env: Record<string, string | undefined>,
): Promise<number> {
  const child = spawn(program, args, { env, stdio: "inherit" });
  for (const signal of Deno.build.os === "windows" ? [] : ["SIGINT", "SIGTERM"] as const) {
    Deno.addSignalListener(signal, () => {
      replay.stop(`Stopped by ${signal}.`);
      child.kill(signal);
    });
  }
  // A program may retry for a long time, or wait for input.
  replay.onStop(() => {
    setTimeout(() => child.kill("SIGTERM"), GRACE_PERIOD_MS);
    setTimeout(() => child.kill("SIGKILL"), 2 * GRACE_PERIOD_MS);
  });
  const [code, signal] = await once(child, "exit").catch((cause) => {
    const reason = cause.code === "ENOENT" ? "there is no such program" : cause.message;
    throw new Error(`Cannot run ${program}: ${reason}.`, { cause });
  });
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

function failureOf(replay: Replay, server: ModelServer, replace: object): string | undefined {
  try {
    replay.finish();
  } catch (error) {
    if (error instanceof RerunError) return error.message;
    throw error;
  }
  if (server.requests === 0) return "The program asked no model.";
  const unused = Object.keys(replace).find((name) => !server.replaced.has(name));
  return unused && `Cannot replace the result of ${unused}: no such result was sent to a model.`;
}

/** What may explain a run that did not go as recorded. */
function hintsOf({ requests, unknown }: ModelServer, code: number): string[] {
  const hints = Array.from(unknown, (name) => `A recording cannot answer ${name}.`).slice(0, 5);
  if (requests > 0 || hints.length > 0) return hints;
  return [
    code === 0
      ? "No request came. The program must take its base URL from a variable such as OPENAI_BASE_URL."
      : `The program exited with ${code} before it asked a model.`,
  ];
}

/** Whether the recorded run ended in a failure, so that the program may fail again. */
function endsInFailure({ calls }: Recording): boolean {
  return spanStatus(calls.findLast(({ parent }) => !parent)!.span) === "failed";
}

/** Gives a sentence with the address of the comparison, or with why there is none. */
async function publish(
  location: Location,
  defaultServer: string,
  run: NewRun,
  lines: Parameters<NewRun["publish"]>[1],
): Promise<string> {
  const server = location.server ?? defaultServer;
  try {
    // The recording is uploaded too, for the comparison. The server is checked first, so that
    // prompts do not go to another program on that port.
    await checkServer(server);
    using progress = new Progress("Importing", null);
    for (const file of await findFiles(location.paths ?? [])) await upload(server, file, progress);
    return `Compare it with the recording: ${await run.publish(server, lines)}`;
  } catch (error) {
    return `The new run is in no viewer. ${(error as Error).message.replace(/ To import .*/, "")}`;
  }
}
