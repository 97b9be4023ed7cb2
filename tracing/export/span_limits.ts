// Cuts down a span that is larger than a receiver or OpenTelemetry's variables allow.
import type { Attributes } from "@opentelemetry/api";
import type { ReadableSpan } from "@opentelemetry/sdk-trace-base";
import { Buffer } from "node:buffer";
import { ATTR } from "../attributes.ts";
import { DEFAULT_CAPTURE, MIN_VALUE_BYTES } from "../values/capture.ts";
import { encodeJson, encodeText } from "../values/encode.ts";
import { bytesOf } from "./batch.ts";
import { copySpan } from "./scrub.ts";

const FLATTENED_MESSAGE = /^(llm\.(?:in|out)put_messages)\.(\d+)\./;
const COUNTED_CUT = /…\[\d+ \w+ left out\]…/g;

/**
 * Keeps the first `maxCount` attributes, as the SDK would, but drops a conversation's middle
 * first. The SDK would keep its oldest messages, and lose the reply and the token counts.
 */
export function limitAttributes(span: ReadableSpan, maxCount: number): ReadableSpan {
  if (maxCount === Infinity) return span;
  const entries = Object.entries(span.attributes);
  if (entries.length <= maxCount) return span;
  const ranked = entries.sort(([a], [b]) => rankOf(a) - rankOf(b));
  const listsAfter = (count: number): string[] =>
    ranked.slice(count).flatMap(([key]) => FLATTENED_MESSAGE.exec(key)?.[1] ?? []);
  // The attribute that lists the cuts counts towards the limit too.
  const hasNote = maxCount > 0 && listsAfter(maxCount).length > 0;
  const kept = Object.fromEntries(ranked.slice(0, hasNote ? maxCount - 1 : maxCount));
  return copySpan(span, {
    attributes: hasNote ? { ...kept, ...noteOfCuts(span, listsAfter(maxCount - 1)) } : kept,
    droppedAttributesCount: span.droppedAttributesCount + entries.length - Object.keys(kept).length,
  });
}

/**
 * Ranks attributes for keeping: other attributes first, then the reply, the system prompt and the
 * latest messages.
 */
function rankOf(key: string): number {
  const [, list, index] = FLATTENED_MESSAGE.exec(key) ?? [];
  if (!list) return 0;
  return list === ATTR.outputMessages ? 1 : index === "0" ? 2 : 3 + 1 / Number(index);
}

/** Shortens a span's longest texts, until it has about `maxBytes`. */
export function shortenSpan(span: ReadableSpan, maxBytes: number): ReadableSpan {
  let short = span;
  for (let limit = maxBytes; limit >= MIN_VALUE_BYTES && bytesOf(short) > maxBytes; limit /= 2) {
    const cut: string[] = [];
    const shorten = (attributes: Attributes = {}): Attributes =>
      Object.fromEntries(
        Object.entries(attributes).map(([key, value]) => {
          if (typeof value !== "string" || Buffer.byteLength(value) <= limit) return [key, value];
          cut.push(FLATTENED_MESSAGE.exec(key)?.[1] ?? key);
          return [key, shortenText(value, key, Math.floor(limit))];
        }),
      );
    const events = span.events.map((event) => ({
      ...event,
      attributes: shorten(event.attributes),
    }));
    const { message } = shorten({ message: span.status.message }) as { message?: string };
    short = copySpan(span, {
      attributes: { ...shorten(span.attributes), ...noteOfCuts(span, cut) },
      status: { ...span.status, message },
      events,
    });
  }
  return short;
}

/**
 * Shortens a text that is already masked, in the same way as when recording, so that JSON stays
 * valid.
 */
function shortenText(text: string, key: string, maxValueBytes: number): string {
  const capture = { ...DEFAULT_CAPTURE, maskSecrets: false, maxValueBytes };
  let short: string;
  try {
    short = encodeJson(JSON.parse(text), key, capture).text;
  } catch {
    short = encodeText(text, key, capture).text;
  }
  // A new cut may remove the mark of an earlier one. Its count would then be wrong, so none is
  // given.
  return text.search(COUNTED_CUT) < 0 ? short : short.replace(COUNTED_CUT, "…");
}

function noteOfCuts({ attributes }: ReadableSpan, keys: string[]): Attributes {
  const earlier = attributes[ATTR.truncated] as string[] | undefined;
  return { [ATTR.truncated]: [...new Set([...earlier ?? [], ...keys])] };
}
