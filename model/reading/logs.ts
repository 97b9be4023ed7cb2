import { isGenAiEvent } from "../conventions/gen_ai_events.ts";
import { textAt } from "../conventions/values.ts";
import {
  type AttributeValue,
  EVENT_NAME,
  LOG_BODY,
  LOG_SEVERITY,
  type Span,
  type SpanEvent,
} from "../span/span.ts";
import { compare } from "../text/compact.ts";

/** A log record, as a person reads it. */
export interface LogEntry extends Omit<SpanEvent, "name"> {
  /** Null for a plain line, which has none. */
  name: string | null;
  severity: string | null;
  body: AttributeValue | undefined;
}

/**
 * Whether an event is a log record that is not already shown as a message or an evaluation result.
 */
export function isOtherLog(event: SpanEvent): boolean {
  return event.isLog === true && !isGenAiEvent(event);
}

/** A span's other logs, in order of time. */
export function otherLogs({ events }: Span): SpanEvent[] {
  return events.filter(isOtherLog).sort((a, b) => compare(a.time, b.time));
}

export function readLog({ name, time, attributes, droppedAttributes }: SpanEvent): LogEntry {
  const others = new Map(
    Array.from(attributes.keys(), (key) => [key, attributes.get(key) ?? null]),
  );
  const body = others.get(LOG_BODY) ?? undefined;
  for (const key of [LOG_BODY, LOG_SEVERITY]) others.delete(key);
  if (others.get(EVENT_NAME) === name) others.delete(EVENT_NAME);
  return {
    time,
    name: name === "log" ? null : name,
    severity: textAt(attributes, LOG_SEVERITY) ?? null,
    body,
    attributes: others,
    droppedAttributes,
  };
}
