import type { Attributes, AttributeValue } from "@opentelemetry/api";
import type { Resource } from "@opentelemetry/resources";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { ATTR } from "../attributes.ts";
import { RecentMap } from "../recent_map.ts";
import { refreshSecretVariables } from "../secrets/known_values.ts";
import { REDACTED } from "../secrets/mask.ts";
import { isSecretField, nameKind } from "../secrets/names.ts";
import { type Capture, cleanText } from "../values/capture.ts";
import { type Cleaned, cleanedParts } from "../values/cleaned.ts";
import { CONTENT_EVENT, isContent } from "./content.ts";

/** These attributes link spans together. They are never redacted, or the trace would fall apart. */
const STRUCTURE = new RegExp(
  "^(?:" + [
    /nodestep\.(?:status|node\.mermaid_id|\w*run_id|branch_id|truncated)/,
    /openinference\.span\.kind|gen_ai\.operation\.name|(?:in|out)put\.mime_type/,
  ].map((pattern) => pattern.source).join("|") + ")$",
);

/**
 * Returns a masked copy of a span, ready to export. This library's own values are masked when they
 * are recorded. This covers the rest, such as the user's spans and those of other instrumentations.
 */
export function scrubSpan(span: ReadableSpan, resource: Resource, capture: Capture): ReadableSpan {
  if (capture.maskSecrets) refreshSecretVariables();
  const cleaned = cleanedParts.get(span);
  const { code, message } = span.status;
  const said = message && scrubAttributes({ [ATTR.exceptionMessage]: message }, capture, cleaned);
  return copySpan(span, {
    resource,
    name: cleanText(String(span.name), "name", capture),
    attributes: scrubAttributes(span.attributes, capture, cleaned),
    status: said ? { code, message: said[ATTR.exceptionMessage] as string | undefined } : { code },
    events: span.events.map((event) => ({
      ...event,
      name: cleanText(String(event.name), "name", capture),
      attributes: !capture.captureContent && CONTENT_EVENT.test(event.name)
        ? {}
        : scrubAttributes(event.attributes ?? {}, capture, cleaned),
    })),
    links: span.links.map((link) => ({
      ...link,
      attributes: scrubAttributes(link.attributes ?? {}, capture),
    })),
  });
}

/** Masks attributes, except those that `cleaned` lists as masked already. */
export function scrubAttributes(
  attributes: Attributes,
  capture: Capture,
  cleaned?: Cleaned,
): Attributes {
  const scrubbed = { ...attributes };
  for (const key in scrubbed) {
    const value = scrubbed[key];
    if (cleaned?.attributes[key] === value) continue;
    const { isStructure, isNamed } = readKey(key);
    if (isStructure || cleaned?.texts?.has(value as string)) continue;
    if (!capture.captureContent && isContent(key)) delete scrubbed[key];
    else if (isNamed && capture.maskSecrets && isSecretField(key, value)) scrubbed[key] = REDACTED;
    else if (typeof value === "string" || Array.isArray(value)) {
      scrubbed[key] = scrubValue(value, key, capture) as AttributeValue;
    }
  }
  return scrubbed;
}

/** What an attribute's name tells. `isNamed` means that the name may be that of a secret. */
interface KeyFacts {
  isStructure: boolean;
  isNamed: boolean;
}

/** A cache, since most spans have the same few attribute names. */
const knownKeys = new RecentMap<string, KeyFacts>(4096);

function readKey(key: string): KeyFacts {
  let facts = knownKeys.get(key);
  if (!facts) {
    facts = { isStructure: STRUCTURE.test(key), isNamed: nameKind(key) !== undefined };
    knownKeys.set(key, facts);
  }
  return facts;
}

function scrubValue(value: unknown, key: string, capture: Capture): unknown {
  if (Array.isArray(value)) return value.map((item) => scrubValue(item, key, capture));
  return typeof value === "string" ? cleanText(value, key, capture) : value;
}

/** A plain copy of a span, with some fields replaced. */
export function copySpan(span: ReadableSpan, changes: Partial<ReadableSpan>): ReadableSpan {
  const spanContext = span.spanContext();
  return {
    name: span.name,
    kind: span.kind,
    spanContext: () => spanContext,
    parentSpanContext: span.parentSpanContext,
    startTime: span.startTime,
    endTime: span.ended ? span.endTime : span.startTime,
    duration: span.duration,
    ended: span.ended,
    status: span.status,
    attributes: span.attributes,
    links: span.links,
    events: span.events,
    resource: span.resource,
    instrumentationScope: span.instrumentationScope,
    droppedAttributesCount: span.droppedAttributesCount,
    droppedEventsCount: span.droppedEventsCount,
    droppedLinksCount: span.droppedLinksCount,
    ...changes,
  };
}
