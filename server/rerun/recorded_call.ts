import { contentOf } from "../../model/compare/content.ts";
import { errorText } from "../../model/conventions/open_telemetry.ts";
import { readSpan } from "../../model/reading/read_span.ts";
import { durationOf, type Span } from "../../model/span/span.ts";
import { toMillis } from "../../model/text/format.ts";
import type { Answer } from "../../model/views/try.ts";
import type { FormatName, ModelRequest } from "../../model/wire/call.ts";
import { spanFormat, spanReply, spanRequest } from "../../model/wire/span_call.ts";
import { type Context, HttpError } from "../http/route.ts";
import { type FoundTrace, openTrace, spanOf } from "../viewer/open_run.ts";
import { readWhole } from "../viewer/open_span.ts";

/** A model call, as it could be sent again. */
export interface RecordedCall {
  traceId: string;
  spanId: string;
  format: FormatName;
  request: ModelRequest;
  answer: Answer;
  /** Why the request is not quite the one that was sent. */
  caveats: string[];
}

/** @throws {HttpError} 404 unless the route's span is a model call with a recorded prompt. */
export async function openCall(
  { params, state }: Context,
): Promise<{ found: FoundTrace; call: RecordedCall }> {
  const found = await openTrace(state.store, params.traceId);
  return { found, call: await readWhole(found.trace, spanOf(found, params.spanId), readCall) };
}

function readCall(span: Span, parent: Span | undefined): RecordedCall {
  const { type, model, usage, cost, error } = readSpan(span);
  const prompt = type === "model" ? contentOf({ span, type }, "prompt") : null;
  if (!prompt?.messages) {
    throw new HttpError(404, "This span is no model call with a recorded prompt.");
  }
  const request = spanRequest(span);
  const reply = spanReply(span, { parent }, request.settings.n);
  const duration = durationOf(span);
  const hasCalls = [...request.messages, ...reply?.choices ?? []]
    .some(({ parts }) => parts.some(({ type }) => type === "tool_call"));
  const caveats = [
    prompt.shortened && "The sender shortened this prompt, so part of it is missing.",
    prompt.masked && "The sender hid part of this prompt, and the placeholder stands in its place.",
    hasCalls && request.tools.length === 0 &&
    "The sender did not record which tools were on offer.",
  ];
  return {
    traceId: span.traceId,
    spanId: span.spanId,
    format: spanFormat(span, reply?.id),
    request: { ...request, messages: request.messages.filter(({ role }) => role !== "omitted") },
    answer: {
      model,
      messages: reply?.choices ?? [],
      inputTokens: usage?.inputTokens ?? null,
      outputTokens: usage?.outputTokens ?? null,
      cost,
      durationMs: duration === null ? null : toMillis(duration),
      error: error && errorText(error),
    },
    caveats: caveats.filter((caveat) => typeof caveat === "string"),
  };
}
