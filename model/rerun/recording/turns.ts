// Finds the turns of a recording: each time that the program was started, and its arguments.
import { type Call, callersOf } from "../../compare/calls.ts";
import { isResuming, NODESTEP, shortenedKeys } from "../../conventions/nodestep.ts";
import { INPUT_VALUE } from "../../conventions/open_inference.ts";
import { callArguments, jsonAt } from "../../conventions/values.ts";
import { messageText } from "../../messages/messages.ts";
import { spanKind } from "../../reading/fields.ts";
import { runInput, spanQuestion } from "../../reading/question.ts";
import { spanRetrieval } from "../../reading/retrieval.ts";
import { resumeAnswers } from "../../reading/run_facts.ts";
import { inputMessages } from "../../reading/span_messages.ts";
import type { Span } from "../../span/span.ts";
import { asArray, asRecord, isRecord } from "../../text/json.ts";
import { clip } from "../../text/format.ts";
import { groupBy } from "../../text/group_by.ts";
import { callKind, readCallRequest } from "./call_request.ts";
import { RerunError } from "../errors.ts";
import type { Recording } from "./recording.ts";
import { valueIn } from "./results.ts";

export interface Turn {
  /** The outermost call of the turn. */
  call: Call;
  /** The arguments of a method. Any other kind of call has one argument. */
  args: unknown[];
}

/**
 * A turn is the first outermost call, or a later one with the same name. A resume does not start a
 * turn. A recording of bare model calls is one turn.
 *
 * @throws {RerunError} when an input was shortened.
 */
export function turnsOf({ calls }: Pick<Recording, "calls">): Turn[] {
  const tops = calls.filter(({ parent, span }) => !parent && resumeAnswers(span) === undefined);
  const [first] = tops;
  const starts = first?.type === "model" ? [first] : tops.filter(({ name }) => name === first.name);
  const byTop = groupBy(calls, (call) => callersOf(call)[0] ?? call);
  return starts.flatMap((call, index) => {
    const inside = byTop.get(call)!;
    const run = inside.find(({ type }) => type === "run");
    // Code that resumes a graph is a turn only if it has recorded an input of its own.
    if (run && isResuming(run.span) && !call.span.attributes.has(INPUT_VALUE)) return [];
    for (const { span } of inside) {
      const args = argumentsOf(span, index === 0);
      if (args) return { call, args };
    }
    return { call, args: [] };
  });
}

function argumentsOf(span: Span, isFirst: boolean): unknown[] | undefined {
  const { attributes } = span;
  const whole = (key: string): unknown => {
    if (!shortenedKeys(attributes).includes(key)) return jsonAt(attributes, key);
    throw new RerunError(`the input of ${clip(span.name)} was shortened by its sender (${key})`);
  };
  if (runInput(span) !== undefined) {
    const input = whole(NODESTEP.input);
    // A run from the middle of a thread needs what the runs before it had left in the state.
    const before = asRecord(jsonAt(attributes, NODESTEP.before));
    const hasPast = isFirst && isRecord(input) &&
      Object.entries(input).some(([key, given]) =>
        asArray(before[key]).length > [given].flat().length
      );
    return [hasPast ? whole(NODESTEP.before) : input];
  }
  const kind = callKind(span);
  if (kind === "tool") return [readCallRequest(span, kind).given];
  if (kind === "retrieval") return [spanRetrieval(span)!.query];
  if (kind !== "model" && whole(INPUT_VALUE) !== undefined) {
    const input = valueIn(span, "input");
    const call = callArguments(input);
    return !call ? [input] : call.args.length > 0 ? call.args : Object.values(call.kwargs);
  }
  const asked = inputMessages(span).findLast(({ role }) => role === "user");
  const question = asked ? messageText(asked) : spanQuestion(span, spanKind(span));
  return question === undefined ? undefined : [question];
}
