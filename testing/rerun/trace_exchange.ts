import { trace } from "@opentelemetry/api";
import { FROM_WIRE } from "../../model/conventions/rerun.ts";
import { type Exchange, readWireRequest } from "../../model/rerun/exchange.ts";
import type { WireRequest } from "../../model/wire/formats.ts";
import { openAiChat } from "../../model/wire/openai_chat.ts";
import { ChatSpan } from "../../tracing/calls/chat.ts";
import type { Scope } from "../../tracing/scope.ts";
import { markReplayed } from "./mark_replayed.ts";

/** Records a call that is known only from the wire, so that the new run has it too. */
export async function traceExchange(
  scope: Scope,
  wire: WireRequest,
  answer: () => Promise<Exchange>,
): Promise<Response> {
  const read = readWireRequest(wire);
  // The library reads OpenAI's shapes, whichever provider this is.
  const span = new ChatSpan({ ...scope, inWork: false }, {
    model: read.model ?? undefined,
    provider: wire.format.provider === "gemini" ? "gcp.gemini" : wire.format.provider,
    request: { ...openAiChat.writeRequest(read, false), top_k: read.settings.top_k },
    attributes: { [FROM_WIRE]: true },
  });
  try {
    const { response, reply, record } = await answer();
    markReplayed(record, trace.getSpan(span.context));
    reply.then(
      (whole) => span.returned(openAiChat.writeReply(whole)),
      (error) => span.threw(error),
    );
    return response;
  } catch (error) {
    span.threw(error);
    throw error;
  }
}
