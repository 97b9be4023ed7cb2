import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import type { JsonRecord } from "../text/json.ts";

export type SpanType = "run" | "node" | "agent" | "model" | "tool" | "other";

/** A `chain` wraps other work and decides how it ends, but is often mere plumbing. */
export type SpanKind = SpanType | "chain";

/** What a convention can state in a single attribute. */
export type Field =
  | "model"
  | "provider"
  | "inputTokens"
  | "outputTokens"
  | "cachedTokens"
  | "cacheWriteTokens"
  | "reasoningTokens"
  | "cost"
  | "finishReason"
  | "conversation"
  | "user"
  | "tags"
  | "agentName"
  | "toolName"
  | "toolCallId"
  | "input"
  | "output";

/** Cached tokens are part of the input and reasoning tokens of the output. Unknown is `null`. */
export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  cachedTokens: number | null;
  cacheWriteTokens: number | null;
  reasoningTokens: number | null;
}

export type UsageAmendment = (usage: Usage, span: Span) => Usage;

export type Halt = "paused" | "stopped";

/** The surroundings of a span, for senders that record its content elsewhere. */
export interface SpanContext {
  parent?: Span;
}

/** How one family of SDKs writes spans. Each function gives `undefined` for others' spans. */
export interface Convention {
  /** The attributes that hold each field, the preferred one first. */
  keys: Partial<Record<Field, readonly string[]>>;
  /** Before the name of each value that an application attaches to its spans. */
  metadataPrefixes?: readonly string[];
  /** Such values, where they are not attributes of their own. */
  metadata?(span: Span): JsonRecord | undefined;
  /** Matches the tags and the names of metadata that the SDK adds for its own use. */
  ownNames?: RegExp;
  kind?(span: Span): SpanKind | undefined;
  /** Usage that the span's attributes do not state directly. */
  recoverUsage?(span: Span): Usage | undefined;
  /** By the name of its scope: corrections for an instrumentation that states usage wrongly. */
  amendUsage?: Record<string, UsageAmendment>;
  /** How a span came out that has no error and yet did not run to its end. */
  halt?(span: Span): Halt | undefined;
  inputMessages?(span: Span): Message[] | undefined;
  outputMessages?(span: Span, context: SpanContext): Message[] | undefined;
}
