import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { ATTR } from "../attributes.ts";
import { defaultSession } from "../session.ts";

/** Groups spans by their session, keeping their order. */
export function bySession(spans: ReadableSpan[]): Map<string, ReadableSpan[]> {
  const groups = new Map<string, ReadableSpan[]>();
  for (const span of spans) {
    const session = String(span.attributes[ATTR.session] ?? defaultSession());
    const group = groups.get(session);
    if (group) group.push(span);
    else groups.set(session, [span]);
  }
  return groups;
}
