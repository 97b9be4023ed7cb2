// Notes on a call's span that the recording answered it, so that it is shown as free.
import { type Span, trace } from "@opentelemetry/api";
import { REPLAYED, type Replayed } from "../../model/conventions/rerun.ts";
import type { CallRecord } from "../../model/rerun/recording/call_record.ts";

const answers = new WeakMap<Span, Replayed>();

/**
 * `record` is `null` for a live call. One span may cover several requests, as for a batch of
 * prompts. If only some of them were live, its cost is an upper bound.
 */
export function markReplayed(record: CallRecord | null, span = trace.getActiveSpan()): void {
  // A recorded failure has no tokens, and the SDK may retry it for real under the same span.
  if (!span?.isRecording() || (record?.error && !record.reply)) return;
  const answer = record ? "yes" : "no";
  const replayed = (answers.get(span) ?? answer) === answer ? answer : "maybe";
  answers.set(span, replayed);
  if (replayed !== "no") span.setAttribute(REPLAYED, replayed);
}
