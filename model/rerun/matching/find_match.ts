// Finds the recorded call that equals a new one, or else the closest one for an error message.
import { type Call, callersOf } from "../../compare/calls.ts";
import { NODESTEP } from "../../conventions/nodestep.ts";
import { diffJson } from "../../diff/diff.ts";
import { stringifyJson } from "../../text/json.ts";
import type { CallRequest } from "../recording/call_request.ts";
import { mayBeAlike } from "./forms.ts";
import type { CallRecord } from "../recording/call_record.ts";
import type { CallComparer, CallComparison } from "./call_comparer.ts";

/** Where in the code a call is made. */
export interface Place {
  /** The names of the calls around it, the outermost first. */
  within: readonly string[];
  /** The ids of the graph tasks around it, joined by slashes. They tell parallel calls apart. */
  task: string;
}

/** How many recorded calls are tried as the one that a new call was meant to be. */
const MAX_COUNTERPARTS = 8;

const tasks = new WeakMap<Call, string>();
const endings = new WeakMap<CallRequest, string>();

/**
 * Finds an equal recorded call. It prefers one with the same id, then the same task, then the
 * earliest.
 */
export function findMatch(
  comparer: CallComparer,
  asked: CallRequest,
  place: Place,
  among: Iterable<CallRecord>,
): CallRecord | undefined {
  let best: [CallRecord, CallComparison] | undefined;
  for (const record of candidates(asked, place, among, endsAlike)) {
    if (!mayBeAlike(record, asked)) continue;
    const comparison = comparer.compare(record, asked);
    if (comparison.differences.length > 0) continue;
    if (!best || comparison.ignored < best[1].ignored) best = [record, comparison];
    if (comparison.ignored === 0) break;
  }
  if (best) comparer.accept(best[1]);
  return best?.[0];
}

/** The recorded call that a new one was most likely meant to be. */
export function findCounterpart(
  comparer: CallComparer,
  asked: CallRequest,
  place: Place,
  among: Iterable<CallRecord>,
): [CallRecord, CallComparison] | undefined {
  const all: CallRecord[] = [];
  for (const record of candidates(asked, place, among)) {
    if (all.push(record) === MAX_COUNTERPARTS) break;
  }
  // A call that began after another candidate had ended is not expected yet.
  const due = all.filter((later) =>
    !all.some((earlier) => earlier.call.span.end <= later.time && earlier !== later)
  );
  const compared = (due.length > 0 ? due : all).map((record) => {
    const comparison = comparer.compare(record, asked);
    const changes = comparison.differences.map(({ a, b }) => diffJson(a, b).changes);
    return {
      record,
      comparison,
      count: changes.flat().length,
      size: stringifyJson(changes).length,
    };
  });
  const [closest] = compared.sort((a, b) => a.count - b.count || a.size - b.size);
  return closest && [closest.record, closest.comparison];
}

/** The `task` of a recorded call's place. */
export function taskIn(call: Call): string {
  let task = tasks.get(call);
  if (task === undefined) {
    const ids = callersOf(call).flatMap(({ span }) => span.attributes.get(NODESTEP.taskId) ?? []);
    tasks.set(call, task = ids.join("/"));
  }
  return task;
}

/**
 * The recorded calls of the same kind, the likeliest first: those with the same id, then those in the
 * same task, then those that `isLikely` accepts. They are found lazily, since the first usually fits.
 */
function* candidates(
  asked: CallRequest,
  { task }: Place,
  among: Iterable<CallRecord>,
  isLikely: (record: CallRecord, asked: CallRequest) => boolean = () => true,
): Generator<CallRecord> {
  const bestRank = asked.callId ? 0 : 4;
  const later: CallRecord[][] = [];
  for (const record of among) {
    if (record.kind !== asked.kind || record.kind === "tool" && record.name !== asked.name) {
      continue;
    }
    const rank = 4 * Number(!asked.callId || record.callId !== asked.callId) +
      2 * Number(taskIn(record.call) !== task) + Number(!isLikely(record, asked));
    if (rank === bestRank) yield record;
    else (later[rank] ??= []).push(record);
  }
  yield* later.flat();
}

/** A quick sign that two calls are equal, which spares comparing many parallel calls in full. */
function endsAlike(record: CallRecord, asked: CallRequest): boolean {
  return endingOf(record) === endingOf(asked);
}

/** A call's last message, or else what it was given, as JSON. */
function endingOf(ask: CallRequest): string {
  let ending = endings.get(ask);
  if (ending === undefined) {
    endings.set(
      ask,
      ending = stringifyJson(ask.request?.messages.at(-1)?.parts ?? ask.given ?? null),
    );
  }
  return ending;
}
