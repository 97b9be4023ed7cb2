import { cut, cutLine, LIMITS } from "../text/compact.ts";
import { NODESTEP, shortenedKeys } from "../conventions/nodestep.ts";
import { jsonAt, textAt } from "../conventions/values.ts";
import { shortId, spacedJson } from "../text/format.ts";
import { asRecord, asString, isRecord, parseIfJson } from "../text/json.ts";
import { messagesIn } from "./question.ts";
import type { Span } from "../span/span.ts";

const LABEL_LENGTH = 80;

/** The answer that a run was resumed with, empty when it had none. */
export function resumeText(json = ""): string {
  const answer = parseIfJson(json);
  const bare = (value: unknown) => asString(value) ?? spacedJson(value);
  const entries = isRecord(answer) ? Object.entries(answer) : [];
  const text = entries.length > 1
    ? entries.map(([key, value]) => `${answerKey(key)}: ${bare(value)}`).join(", ")
    : bare(entries.length === 1 ? entries[0][1] : answer);
  return cutLine(text, 2 * LABEL_LENGTH + 2);
}

/** LangGraph keys answers by interrupt id, and two whole ids leave a label no room for answers. */
function answerKey(key: string): string {
  return /^[0-9a-f]{32}$/.test(key) ? shortId(key) : key;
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
