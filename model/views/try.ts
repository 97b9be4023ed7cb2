// The types that the Try page and the server share.
import type { Message } from "../messages/messages.ts";
import type { SpanSpend } from "../span/span.ts";
import type { ModelRequest, Provider } from "../wire/call.ts";

/** A model's answer, with its tokens, cost and duration. */
export interface Answer extends SpanSpend {
  model: string | null;
  messages: Message[];
  durationMs: number | null;
  error: string | null;
}

export interface Attempt {
  provider: Provider;
  request: ModelRequest;
}

/** One line of the server's answer to an attempt: a piece of text, or the end. */
export type AttemptLine = { text: string } | { reasoning: string } | { answer: Answer };
