// What the page that tries a model call and the server both know of it.
import type { Message } from "../messages/messages.ts";
import type { SpanSpend } from "../span/span.ts";
import type { ModelRequest, Provider } from "../wire/call.ts";

/** One answer, with what it took. */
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
