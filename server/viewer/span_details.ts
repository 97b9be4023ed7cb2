import { spanAddress } from "../../model/views/addresses.ts";
import type { Attribute, Details } from "../../components/span/details.ts";
import { cut, LIMITS } from "../../model/text/compact.ts";
import { NODESTEP } from "../../model/conventions/nodestep.ts";
import { errorText } from "../../model/conventions/open_telemetry.ts";
import { readSpan, spanStatus } from "../../model/reading/read_span.ts";
import { inputMessages } from "../../model/reading/span_messages.ts";
import { formatTime, isoTime } from "../../model/text/format.ts";
import { durationOf, type Span } from "../../model/span/span.ts";
import { jsonEvent, jsonLink } from "../../model/reading/span_view.ts";
import { describeLogs, evaluationSections } from "./span_logs.ts";
import { sectionsOf } from "./span_sections.ts";
import { SpanValues } from "./span_values.ts";

const KINDS = ["unspecified", "internal", "server", "client", "producer", "consumer"];
const STATUS_CODES = ["unset", "ok", "error"];
const ALWAYS_GROUPED = ["gen_ai", "nodestep"];
/** A longer error is cut here. The span's events or fields show all of it. */
const LONGEST_ERROR = 4000;

export interface Described {
  details: Details;
  /** One function for each `src` address in `details`, which returns that value's text. */
  large: readonly (() => string)[];
}

/** One span as the pages show it. */
export function describeSpan(span: Span, parent: Span | undefined): Described {
  const { traceId, spanId, parentSpanId } = span;
  const reading = readSpan(span);
  const { type, agent, model, provider, usage, cost, finishReason, error } = reading;
  const ownEvents = span.events.filter(({ isLog }) => !isLog);
  const values = new SpanValues(
    spanAddress(traceId, spanId),
    span.events.length - ownEvents.length,
  );
  const allLinks = span.links;
  const events = values.split("Events", ownEvents, (batch) => batch.map(jsonEvent));
  const links = values.split("Links", allLinks, (batch) => batch.map(jsonLink));
  const sections = sectionsOf(span, parent, reading, values);
  const duration = durationOf(span);
  const details: Details = {
    ...{ traceId, spanId, type, agent, model, provider, usage, cost, finishReason },
    costUpperBound: reading.costUpperBound,
    name: cut(span.name, LIMITS.name),
    status: spanStatus(span),
    startTime: span.start === 0n ? null : isoTime(span.start),
    duration: duration === null ? null : Number(duration),
    parent: parentSpanId === null
      ? null
      : { spanId: parentSpanId, name: parent ? cut(parent.name, LIMITS.name) : null },
    hasGraph: span.attributes.has(NODESTEP.diagram),
    // The sections spare reading a long history again, but a call that searches shows no messages.
    hasPrompt: type === "model" &&
      (sections.some(({ as, label }) => as === "messages" && label === "Input") ||
        inputMessages(span, { mayAbridge: true }).length > 0),
    error: error && {
      text: cut(errorText(error), LONGEST_ERROR),
      stack: error.stack ? values.show("Stack trace", error.stack) : null,
    },
    interrupts: reading.interrupts.map(({ key, payload, shortened }) =>
      values.show(key ?? "Interrupt", payload ?? "", shortened)
    ),
    sections: sections.concat(evaluationSections(span, values)),
    groups: groupByNamespace(values.attributes(span.attributes)),
    events: events.first.map((event) => ({
      name: event.name,
      time: isoTime(event.time),
      offset: Number(event.time - span.start),
      ...values.attributed(event),
    })),
    logs: describeLogs(span, values),
    links: links.first.map((link) => {
      const { attributes, dropped } = values.attributed(link);
      const own = fields(values, { "Trace state": link.traceState, Flags: link.flags });
      return {
        traceId: link.traceId,
        spanId: link.spanId,
        attributes: attributes.concat(own),
        dropped,
      };
    }),
    rest: { events: events.rest, links: links.rest },
    counts: {
      attributes: span.attributes.size,
      events: ownEvents.length,
      links: allLinks.length,
    },
    dropped: {
      attributes: span.droppedAttributes,
      events: span.droppedEvents,
      links: span.droppedLinks,
    },
    resource: values.attributed(span.resource),
    scope: values.attributed(span.scope),
    fields: fields(values, {
      Name: span.name.length > LIMITS.name ? span.name : null,
      "Span id": spanId,
      "Parent span id": parentSpanId,
      "Trace id": traceId,
      Kind: KINDS[span.kind] ?? span.kind,
      "Status code": STATUS_CODES[span.statusCode] ?? span.statusCode,
      "Status message": span.statusMessage,
      Start: span.start === 0n ? null : formatTime(span.start),
      End: span.open || span.end === 0n ? null : formatTime(span.end),
      "Trace state": span.traceState,
      Flags: span.flags,
      Scope: `${span.scope.name} ${span.scope.version}`.trim(),
      "Scope schema": span.scope.schemaUrl,
      "Resource schema": span.resource.schemaUrl,
    }),
  };
  return { details, large: values.large };
}

function fields(values: SpanValues, named: Record<string, string | number | null>): Attribute[] {
  return Object.entries(named).flatMap(([name, value]) =>
    value ? values.attribute(name, String(value)) : []
  );
}

/**
 * Groups attributes by the first segment of their keys. Keys that share it with no other go into a
 * last group.
 */
function groupByNamespace(attributes: Attribute[]): Details["groups"] {
  const byWord = Map.groupBy(attributes, ({ label }) => label.slice(0, label.indexOf(".") + 1));
  const isGroup = (word: string): boolean =>
    word !== "" && (byWord.get(word)!.length > 1 || ALWAYS_GROUPED.includes(word.slice(0, -1)));
  const rest = [...byWord].flatMap(([word, members]) => isGroup(word) ? [] : members);
  const groups = [...byWord].filter(([word]) => isGroup(word))
    .map(([word, attributes]) => ({ name: `${word}*`, attributes }));
  return rest.length > 0
    ? [...groups, { name: groups.length > 0 ? "other" : "", attributes: rest }]
    : groups;
}
