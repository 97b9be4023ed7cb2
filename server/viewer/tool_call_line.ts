import type { SpanReading } from "../../model/reading/read_span.ts";
import { fieldText } from "../../model/reading/fields.ts";
import type { Span } from "../../model/span/span.ts";
import { formatToolCall } from "../../model/messages/messages.ts";

/** A tool call on one line. Code reads as it was written, and not as an escaped argument. */
export function toolCallLine(
  { name, arguments: given, execution }: NonNullable<SpanReading["tool"]>,
  limit?: number,
): string {
  return formatToolCall({ name, arguments: execution?.code ?? given ?? "" }, limit);
}

/** The start of a tool's arguments, such as `(page: 3)`. */
export function argumentsPreview(span: Span): string | undefined {
  const given = fieldText(span, "input");
  return given && formatToolCall({ name: "", arguments: given.slice(0, 1000) }, 80);
}
