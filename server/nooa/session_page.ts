import type { JsonRecord } from "../../model/text/json.ts";
import { byStart } from "../../model/span/tree.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { spansToJson } from "../otlp/to_json.ts";
import type { Store, StoredTrace } from "../store/store.ts";
import { countSpans } from "./request.ts";

export interface PageRange {
  offset: number;
  limit: number;
}

/**
 * Some of a session's spans as the JSON that NOOA's explorer pages through. It comes a span at a
 * time, because each model call repeats the conversation and a page can be very large.
 */
export async function* sessionPage(
  store: Store,
  session: string,
  records: readonly StoredTrace[],
  { offset, limit }: PageRange,
): AsyncGenerator<string> {
  const total = countSpans(records);
  const end = offset + limit;
  const head = { format: "otlp", path: session, total_count: total, has_more: end < total };
  yield `${JSON.stringify(head).slice(0, -1)},"events":[`;
  let separator = "";
  let first = 0;
  for (const record of records) {
    const { spanCount } = record;
    if (first < end && first + spanCount > offset) {
      const spans = (await store.readSpans(record)).filter((span) => !span.open).sort(byStart);
      for (const span of spans.slice(Math.max(0, offset - first), end - first)) {
        yield separator + JSON.stringify(toEvent(await store.readWhole(span)));
        separator = ",";
      }
    }
    first += spanCount;
  }
  yield "]}";
}

interface SingleSpan {
  resourceSpans: [{ resource?: JsonRecord; scopeSpans: [{ spans: [JsonRecord] }] }];
}

function toEvent(span: EncodedSpan): JsonRecord {
  const [{ resource = {}, scopeSpans }] =
    (spansToJson([span]) as unknown as SingleSpan).resourceSpans;
  return { attributes: [], status: {}, ...scopeSpans[0].spans[0], _resource: resource };
}
