import { cut, cutLine, LIMITS } from "../text/compact.ts";
import { resumeCommand } from "../conventions/lang_graph.ts";
import { isResuming, NODESTEP, shortenedKeys } from "../conventions/nodestep.ts";
import { jsonAt, textAt } from "../conventions/values.ts";
import { asRecord, asString, isRecord } from "../text/json.ts";
import { answersIn, answersText, type Keyed } from "./interrupts.ts";
import { messagesIn } from "./question.ts";
import type { Span } from "../span/span.ts";

const LABEL_LENGTH = 80;

/** The answers that a run was resumed with, or `undefined` for a run that was not resumed. */
export function resumeAnswers(span: Span): Keyed[] | undefined {
  const json = isResuming(span)
    ? textAt(span.attributes, NODESTEP.resume) ?? ""
    : resumeCommand(span);
  return json === undefined ? undefined : answersIn(json);
}

/** {@link resumeAnswers} as a label has them, empty when there were none. */
export function resumeText(span: Span): string | undefined {
  const answers = resumeAnswers(span);
  return answers && cutLine(answersText(answers), 2 * LABEL_LENGTH + 2);
}

/** A run's branch, unless that is the main one. */
export function sideBranch(span: Span): string | undefined {
  const branch = textAt(span.attributes, NODESTEP.branch);
  return branch === undefined || branch === "main" ? undefined : cut(branch, LIMITS.id);
}

/**
 * The id of the message that a run's question follows: empty at the start of a thread, and
 * `undefined` when it cannot be known.
 */
export function anchorOf({ attributes }: Span): string | undefined {
  const asked = new Set(messagesIn(jsonAt(attributes, NODESTEP.input)).map(messageId));
  asked.delete(undefined);
  if (asked.size === 0) return undefined;
  const messages = messagesIn(jsonAt(attributes, NODESTEP.before)).filter(isRecord);
  if (messages.length === 0) return undefined;
  const last = messages.findLast((message) => !asked.has(messageId(message)));
  if (!last) return shortenedKeys(attributes).includes(NODESTEP.before) ? undefined : "";
  const id = messageId(last);
  return id ? cut(id, LIMITS.id) : undefined;
}

function messageId(message: unknown): string | undefined {
  const { id, kwargs } = asRecord(message);
  return asString(id) ?? asString(asRecord(kwargs).id);
}
