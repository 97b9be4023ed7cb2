import type { SpanReading } from "../../model/reading/read_span.ts";
import { formatToolCall } from "../../model/messages/messages.ts";

/** A tool call on one line. Code reads as it was written, and not as an escaped argument. */
export function toolCallLine(
  { name, arguments: given, execution }: NonNullable<SpanReading["tool"]>,
  limit?: number,
): string {
  return formatToolCall({ name, arguments: execution?.code ?? given ?? "" }, limit);
}
