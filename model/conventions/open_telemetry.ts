import {
  type Attributes,
  type Resource,
  type Span,
  type SpanEvent,
  STATUS_ERROR,
} from "../span/span.ts";
import { thrownSignal } from "./lang_graph.ts";
import { statedFailure } from "./registry.ts";
import { textAt } from "./values.ts";

export const SERVICE_NAME = "service.name";

const INSTANCE_KEYS = [SERVICE_NAME, "service.instance.id", "host.name", "k8s.pod.name"];
const HTTP_STATUS = "http.response.status_code";
/** Providers answer with these before they do any work, and bill nothing. */
const REFUSALS = "40[0-4]|413|422|429|503|529";
const REFUSAL = new RegExp(
  `(?:^|\\b(?:status|code|http|error)\\W{1,4})(?:${REFUSALS})\\b(?! ?m?s\\b)|` +
    "rate.?limit|too many requests|resource.?exhausted|throttlingexception|" +
    "(?:authentication|permissiondenied|badrequest|notfound)error",
  "i",
);

/** How Python shows an exception, as in `KeyError('order')`. */
const PYTHON_ERROR = /^(\w+(?:Error|Exception))\((['"])(.*)\2\)$/s;

/** Names the process, or at least the machine, that a resource stands for. */
export function instanceOf({ attributes }: Resource): string {
  return INSTANCE_KEYS.map((key) => textAt(attributes, key)).join("\n");
}

/** Whether a failed call was turned down, as opposed to timing out or breaking off. */
export function wasRefused({ attributes }: Span, { type, message }: SpanError): boolean {
  return [textAt(attributes, HTTP_STATUS), type, message.slice(0, 500)]
    .some((text) => REFUSAL.test(text ?? ""));
}

export interface SpanError {
  type: string | null;
  /** Without the type in front or the stack behind. Empty when the sender gave no reason. */
  message: string;
  stack: string | null;
}

export function hasFailed(span: Span): boolean {
  return (span.statusCode === STATUS_ERROR || statedFailure(span) !== undefined) &&
    !thrownSignal(span);
}

/**
 * The name of a logged exception may include the operation, as in
 * `gen_ai.client.operation.exception`.
 */
function isException({ name }: SpanEvent): boolean {
  return name === "exception" || name.endsWith(".exception");
}

/**
 * Why a span failed: from its last exception event, its attributes (NOOA), its last logged
 * exception or its status.
 */
export function spanError(span: Span): SpanError | null {
  if (!hasFailed(span)) return null;
  const thrown = span.events.filter(isException);
  const event = thrown.findLast(({ isLog }) => !isLog) ?? loggedCause(span, thrown);
  const field = (key: string) =>
    (event && textAt(event.attributes, key)) || nonEmptyText(span.attributes, key);
  const text = field("exception.message") ?? field("error.message") ??
    (statedFailure(span) || span.statusMessage);
  const type = field("exception.type") ?? field("error.type") ?? null;
  const [message, stack] = splitStack(text);
  const [, named = type, , reason = message] = PYTHON_ERROR.exec(message) ?? [];
  return {
    type: named === reason ? null : named,
    message: named && reason.startsWith(`${named}: `) ? reason.slice(named.length + 2) : reason,
    stack: field("exception.stacktrace") ?? stack,
  };
}

/**
 * The logged exception that made a span fail. Programs also log exceptions that they handle, so it
 * must agree with the span's own error.
 */
function loggedCause(span: Span, logged: readonly SpanEvent[]): SpanEvent | undefined {
  if (logged.length === 0) return undefined;
  const stated =
    ["exception.message", "error.message"].map((key) => nonEmptyText(span.attributes, key))
      .find(Boolean) ?? span.statusMessage;
  return logged.findLast(({ attributes }) => {
    const loggedText = nonEmptyText(attributes, "exception.message") ??
      nonEmptyText(attributes, "exception.type");
    return !stated || stated === nonEmptyText(attributes, "exception.type") ||
      (loggedText !== undefined && (stated.includes(loggedText) || loggedText.includes(stated)));
  });
}

function nonEmptyText(attributes: Attributes, key: string): string | undefined {
  return textAt(attributes, key) || undefined;
}

/** Some senders put a whole JavaScript or Python stack where the message belongs. */
function splitStack(text: string): [message: string, stack: string | null] {
  const at = text.search(/\n {2,8}at |Traceback \(most recent call last\):/);
  if (at < 0) return [text, null];
  const before = text.slice(0, at).trim().split("\n\n")[0];
  return [before || text.trim().split("\n").at(-1)!, text];
}

/**
 * An error on one line.
 *
 * @example
 * errorText({ type: "RangeError", message: "no such order", stack: null });
 * // "RangeError: no such order"
 */
export function errorText({ type, message }: SpanError): string {
  return [type, message].filter(Boolean).join(": ") || "Failed with no message";
}
