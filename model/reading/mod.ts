/** Reads the spans of every supported SDK into one model. Each convention has a file here. */
export type { SpanContext, SpanType, Usage } from "../conventions/convention.ts";
export { spanType, spanUsage, toolName } from "./fields.ts";
export { type Interrupt, NODESTEP, shortenedKeys } from "../conventions/nodestep.ts";
export type { CodeExecution, Evaluation } from "../conventions/nooa.ts";
export { errorText, hasFailed, type SpanError, spanError } from "../conventions/open_telemetry.ts";
export { readSpan, type SpanReading, type ToolCall, type Value } from "./read_span.ts";
export { type SpanMessages, spanMessages } from "./span_messages.ts";
