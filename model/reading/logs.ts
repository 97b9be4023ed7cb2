import { isGenAiEvent } from "../conventions/gen_ai_events.ts";
import { textAt } from "../conventions/values.ts";
import {
  type AttributeValue,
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

/** Whether an event is a log record that the span's messages and evaluation results do not tell. */
export function isOtherLog(event: SpanEvent): boolean {
  return event.isLog === true && !isGenAiEvent(event);
}

/** Those records of a span, in order of time. */
export function otherLogs({ events }: Span): LogEntry[] {
  return events.filter(isOtherLog).map(({ name, time, attributes, droppedAttributes }) => {
    const keys = [...attributes.keys()].filter((key) =>
      key !== LOG_BODY && key !== LOG_SEVERITY &&
      !(key === "event.name" && attributes.get(key) === name)
    );
    return {
      ...{ time, droppedAttributes },
      name: name === "log" ? null : name,
      severity: textAt(attributes, LOG_SEVERITY) ?? null,
      body: attributes.get(LOG_BODY) ?? undefined,
      attributes: new Map(keys.map((key) => [key, attributes.get(key) ?? null])),
    };
  }).sort((a, b) => compare(a.time, b.time));
}
