/** An OTLP value. An integer is a number where that is exact, else a bigint. */
export type AttributeValue =
  | string
  | boolean
  | number
  | bigint
  | Uint8Array
  | null
  | AttributeValue[]
  | { [key: string]: AttributeValue };

/**
 * A `Map` satisfies this. On a received span `get` decodes the value, so prefer `has` if it will
 * do.
 */
export interface Attributes {
  readonly size: number;
  /** If two have the same layout, they have the same keys. So it can be the key of a cache. */
  readonly layout?: object;
  has(key: string): boolean;
  get(key: string): AttributeValue | undefined;
  /** Given a prefix, it may leave out the keys that lack it, which can save loading them. */
  keys(prefix?: string): Iterable<string>;
}

export interface SpanEvent {
  readonly name: string;
  readonly time: bigint;
  readonly attributes: Attributes;
  readonly droppedAttributes: number;
  /** It was sent apart from the span, as a log record. */
  readonly isLog?: boolean;
}

/** The attributes under which an event that was a log record has its body and its severity. */
export const LOG_BODY = "log.body", LOG_SEVERITY = "log.severity";
/** Before log records had a field for it, an event's name was this attribute. */
export const EVENT_NAME = "event.name";

export interface SpanLink {
  readonly traceId: string;
  readonly spanId: string;
  readonly traceState: string;
  readonly flags: number;
  readonly attributes: Attributes;
  readonly droppedAttributes: number;
}

export interface Resource {
  readonly attributes: Attributes;
  readonly droppedAttributes: number;
  readonly schemaUrl: string;
}

export interface Scope extends Resource {
  readonly name: string;
  readonly version: string;
}

/** The span with some fields replaced. The others are still read from it only when asked for. */
export function overlay<T extends Span>(span: T, fields: Partial<Span>): T {
  return new Proxy(span, {
    get(target, name) {
      const value = Reflect.get(name in fields ? fields : target, name);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}

export const STATUS_ERROR = 2;

/** Tokens, and their cost in US dollars. What is unknown is `null`. */
export interface SpanSpend {
  inputTokens: number | null;
  outputTokens: number | null;
  cost: number | null;
  /** The sender left some of the tokens out. */
  isPartial?: true;
  /** The true cost may be lower: some input may have been cached, or the call replayed. */
  costUpperBound?: boolean;
  /** A rerun answered the call from its recording, so it cost nothing. */
  isReplayed?: true;
}

/** What is known of a span from the rest of its trace. See `markSpans`. */
export interface SpanMarks {
  /** If several spans record one call, this is the id of the one that counts for it. */
  repeats?: string;
  /** The call's tokens and cost, if another span that records the same call knows them better. */
  spend?: SpanSpend;
  /** It failed because a span inside it did. */
  failedInside?: boolean;
  /** It was sent without a start. The one that it has been given only places it in the order. */
  startUnknown?: boolean;
  /** It is open, and its end will not come: its sender has gone silent, or its run has ended. */
  abandoned?: boolean;
}

/** Ids are lower-case hex, and times are nanoseconds since the epoch. */
export interface Span {
  readonly traceId: string;
  readonly spanId: string;
  readonly parentSpanId: string | null;
  readonly name: string;
  readonly kind: number;
  readonly start: bigint;
  /** Equal to `start` while the span is open. */
  readonly end: bigint;
  /** The span has begun and not yet ended. The finished span will replace it. */
  readonly open: boolean;
  readonly statusCode: number;
  readonly statusMessage: string;
  readonly traceState: string;
  readonly flags: number;
  readonly attributes: Attributes;
  readonly events: readonly SpanEvent[];
  readonly links: readonly SpanLink[];
  readonly droppedAttributes: number;
  readonly droppedEvents: number;
  readonly droppedLinks: number;
  readonly resource: Resource;
  readonly scope: Scope;
  readonly marks?: SpanMarks;
}

/** Whether a span is still at work, as far as is known. */
export function isRunning({ open, marks }: Span): boolean {
  return open && !marks?.abandoned;
}

/** The span's start, or null if it was sent without one. */
export function startOf({ start, marks }: Span): bigint | null {
  return start === 0n || marks?.startUnknown ? null : start;
}

/**
 * The duration in nanoseconds. It is null while the span is open, or if its times are missing or
 * reversed.
 */
export function durationOf(span: Span): bigint | null {
  const start = startOf(span);
  return span.open || start === null || span.end < start ? null : span.end - start;
}
