import type { MockUsage, Prompt, Turn } from "./script.ts";

// deno-lint-ignore no-explicit-any
export type Body = any;

/** One provider's API. */
export interface Api {
  /** The provider's id in the price list. */
  provider: string;
  path: RegExp;
  read(body: Body, path: string): Prompt;
  /** The token counts that this API does not report, each as zero. */
  unreported?: Partial<MockUsage>;
  respond(turn: Turn, prompt: Prompt): Response;
}

/** Server-sent events, each named by its `type` if it has one. */
export function eventStream(events: readonly (Body | string)[]): Response {
  const text = events.map((event) =>
    (event.type ? `event: ${event.type}\n` : "") +
    `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`
  );
  return new Response(text.join(""), { headers: { "content-type": "text/event-stream" } });
}

/** Splits a text into the deltas of a stream. */
export function pieces(text: string): string[] {
  return text.match(/.{1,12}/gs) ?? [];
}
