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

/** A `Map` fits. On a received span `get` decodes the value, so prefer `has` where it will do. */
export interface Attributes {
  readonly size: number;
  has(key: string): boolean;
  get(key: string): AttributeValue | undefined;
  keys(): Iterable<string>;
}

export interface SpanEvent {
  readonly name: string;
  readonly time: bigint;
  readonly attributes: Attributes;
  readonly droppedAttributes: number;
}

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

export const STATUS_ERROR = 2;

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
  /** Announced by its sender and not yet finished. The finished span replaces it. */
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
}
