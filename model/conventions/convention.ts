import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";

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
  | "totalTokens"
  | "audioInputTokens"
  | "audioCachedTokens"
  | "audioOutputTokens"
  | "cost"
  | "finishReason"
  | "conversation"
  | "user"
  | "tags"
  | "agentName"
  | "toolName"
  | "toolCallId"
  | "input"
  | "output"
  /** The JSON of a model call's settings, and of the tools that it offered. */
  | "settings"
  | "tools"
  /** What an agent was asked and what it answered, where its input and output do not show that. */
  | "question"
  | "answer";

/** Cached tokens are part of the input and reasoning tokens of the output. Unknown is `null`. */
export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  cachedTokens: number | null;
  cacheWriteTokens: number | null;
  reasoningTokens: number | null;
}

/** Gives `undefined` to leave the field to its attributes, and `null` if the span has none. */
export type FieldReader = (span: Span) => unknown;

export type Entries = [name: string, value: unknown][];

export type Halt = "paused" | "stopped";

/** The surroundings of a span, for senders that record its content elsewhere. */
export interface SpanContext {
  parent?: Span;
}

/** How one family of SDKs writes spans. Each function gives `undefined` for others' spans. */
export interface Convention {
  /** Whether it applies to a span. Without this, it is asked about every span. */
  recognises?(span: Span): boolean;
  /** The attributes that hold each field, the preferred one first. */
  keys: Partial<Record<Field, readonly string[]>>;
  /** For the fields that take more than an attribute's name to read. */
  readers?: Partial<Record<Field, FieldReader>>;
  /** What the SDK calls itself where the model's provider belongs. */
  notProviders?: readonly string[];
  /** The values that an application attached to the span. */
  metadata?(span: Span): Entries | undefined;
  /** Matches the tags and the names of metadata that the SDK adds for its own use. */
  ownNames?: RegExp;
  kind?(span: Span): SpanKind | undefined;
  /** Usage that the span's attributes do not state directly. */
  recoverUsage?(span: Span): Usage | undefined;
  /** Corrects or completes the usage that the attributes state. */
  amendUsage?(usage: Usage, span: Span): Usage | undefined;
  /** Whether its counts are known to leave out some of the tokens. */
  undercounts?(span: Span): boolean;
  /** Why a span failed, where the SDK says so outside its status. Empty for no reason. */
  failure?(span: Span): string | undefined;
  /** Whether this is an agent's span that has no error even when its work fails. */
  hidesFailure?(span: Span): boolean;
  /** How a span came out that has no error and yet did not run to its end. */
  halt?(span: Span): Halt | undefined;
  /** Whether it is a search whose input is the query, and whose output has the documents. */
  isSearch?(span: Span): boolean;
  inputMessages?(span: Span): Message[] | undefined;
  outputMessages?(span: Span, context: SpanContext): Message[] | undefined;
}

/**
 * Recognises the spans of an instrumentation scope, and those that have one of some attributes.
 *
 * @example
 * const recognises = sentBy(/^livekit/, "lk.function_tool.name");
 */
export function sentBy(scopes: RegExp, ...marks: string[]): (span: Span) => boolean {
  // Spans come in runs of one scope.
  let [latest, isTheirs] = ["", false];
  return ({ scope: { name }, attributes }) => {
    if (name !== latest) [latest, isTheirs] = [name, scopes.test(name)];
    if (isTheirs) return true;
    for (const key of marks) if (attributes.has(key)) return true;
    return false;
  };
}
