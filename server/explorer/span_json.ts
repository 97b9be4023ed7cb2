import { jsonEvent, spanDetail } from "../../model/reading/span_view.ts";
import { Pacer } from "../../model/span/pacer.ts";
import type { Span } from "../../model/span/span.ts";
import { readWhole } from "../viewer/open_span.ts";

const EVENTS_PER_CHUNK = 256;
const encoder = new TextEncoder();

/** A span's `SpanDetail` as a response. It may have 100,000 logs, so its events are streamed. */
export async function spanJson(
  trace: Parameters<typeof readWhole>[0],
  span: Span,
): Promise<Response> {
  const [detail, events] = await readWhole(trace, span, (whole, parent) =>
    [
      { ...spanDetail(whole, { parent }, []), events: undefined },
      whole.events,
    ] as const);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    const pacer = new Pacer();
    // The closing brace is cut off the bytes, since cutting the text would copy up to 128 MiB.
    yield encoder.encode(JSON.stringify(detail)).subarray(0, -1);
    yield encoder.encode(',"events":[');
    for (let at = 0; at < events.length; at += EVENTS_PER_CHUNK) {
      if (pacer.isDue(true)) await pacer.rest();
      const list = JSON.stringify(events.slice(at, at + EVENTS_PER_CHUNK).map(jsonEvent));
      yield encoder.encode((at > 0 ? "," : "") + list.slice(1, -1));
    }
    yield encoder.encode("]}");
  }
  return new Response(ReadableStream.from(chunks()), {
    headers: { "content-type": "application/json" },
  });
}
