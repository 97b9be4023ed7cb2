import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { ATTR } from "../attributes.ts";
import { defaultSession } from "../context/session.ts";
import { groupBy } from "./group_by.ts";

/** Groups spans by their session, keeping their order. */
export function bySession(spans: ReadableSpan[]): Map<string, ReadableSpan[]> {
  return groupBy(spans, (span) => String(span.attributes[ATTR.session] ?? defaultSession()));
}
