import type { Message } from "../messages/messages.ts";
import type { Attributes, Scope, Span } from "../span/span.ts";

export type SpanType = "run" | "node" | "agent" | "model" | "tool" | "other";

/** A `chain` span wraps other work and decides its status, but it is often internal to an SDK. */
export type SpanKind = SpanType | "chain";

/** A value that a convention can record in a single attribute. */
export type Field =
  | "model"
  | "provider"
  | "inputTokens"
  | "outputTokens"
  | "cachedTokens"
  | "cacheWriteTokens"
  /** The part of the cache writes that is kept for an hour, which costs more. */
  | "cacheWrite1hTokens"
  /** Text that includes the provider's own usage object, as JSON or as a Python literal. */
  | "rawUsage"
  | "reasoningTokens"
  | "totalTokens"
  | "audioInputTokens"
  | "audioCachedTokens"
  | "audioOutputTokens"
  | "cost"
  | "finishReason"
  | "responseId"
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

/**
 * Reads a field. It returns `undefined` to fall back on the field's attributes, and `null` if the
 * span has no value for it.
 */
export type FieldReader = (span: Span) => unknown;

export type Entries = [name: string, value: unknown][];

export type Halt = "paused" | "stopped";

/** The parts of a span that tell which SDK wrote it. No value is among them. */
interface SpanIdentity {
  name: string;
  scope: Pick<Scope, "name">;
  attributes: Pick<Attributes, "has">;
}

/** The surroundings of a span, for senders that record its content elsewhere. */
export interface SpanContext {
  parent?: Span;
}

/**
 * How one family of SDKs writes spans. A function returns `undefined` to leave the question to the
 * next convention.
 */
export interface Convention {
  /** Whether it applies to a span. Without this, it is asked about every span. */
  recognises?(span: SpanIdentity): boolean;
  /** The attributes that hold each field, the preferred one first. */
  keys: Partial<Record<Field, readonly string[]>>;
  /** Functions for the fields that cannot be read from one attribute as it is. */
  readers?: Partial<Record<Field, FieldReader>>;
  /** Names that the SDK writes in place of the model's provider, such as its own name. */
  notProviders?: readonly string[];
  /** The values that an application attached to the span. */
  metadata?(span: Span): Entries | undefined;
  /** Matches the tags and the names of metadata that the SDK adds for its own use. */
  ownNames?: RegExp;
  kind?(span: Span): SpanKind | undefined;
  /** Finds the usage elsewhere in the span, when its attributes lack a token count. */
  recoverUsage?(span: Span): Usage | undefined;
  /** Corrects or completes the usage that the attributes state. */
  amendUsage?(usage: Usage, span: Span): Usage | undefined;
  /** Whether its counts are known to leave out some of the tokens. */
  undercounts?(span: Span): boolean;
  /**
   * Why a span failed, if the SDK records that outside the status. It is empty if no reason is
   * given.
   */
  failure?(span: Span): string | undefined;
  /** Whether this is an agent's span that has no error even when its work fails. */
  hidesFailure?(span: Span): boolean;
  /** Whether a span without an error paused or was stopped before its end. */
  halt?(span: Span): Halt | undefined;
  /** Whether it is a search whose input is the query, and whose output has the documents. */
  isSearch?(span: Span): boolean;
  /**
   * With `mayAbridge`, the caller wants only the system prompt and the user's last message, and the
   * messages between them may be missing.
   */
  inputMessages?(span: Span, mayAbridge?: boolean): Message[] | undefined;
  outputMessages?(span: Span, context: SpanContext): Message[] | undefined;
}

/**
 * Recognises the spans of an instrumentation scope, and those that have one of some attributes.
 *
 * @example
 * const recognises = sentBy(/^livekit/, "lk.function_tool.name");
 */
export function sentBy(
  scopes: RegExp,
  ...attributeKeys: string[]
): (span: SpanIdentity) => boolean {
  // Consecutive spans mostly share a scope, so the last result is remembered.
  let [lastScope, isMatch] = ["", false];
  return ({ scope: { name }, attributes }) => {
    if (name !== lastScope) [lastScope, isMatch] = [name, scopes.test(name)];
    if (isMatch) return true;
    for (const key of attributeKeys) if (attributes.has(key)) return true;
    return false;
  };
}
