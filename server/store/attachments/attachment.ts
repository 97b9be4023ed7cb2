import type { Span } from "../../../model/span/span.ts";

/** What has arrived for a span apart from it. */
export interface Attachment {
  attributes: Map<string, string>;
  /** Where more of it would arrive, the widest address last. See `StoredTrace.addresses`. */
  addresses: number[];
}

/** Where a span's attachment would be: the number of its source, and its name there. */
export type AttachmentPlace = [source: number, name: string[]];

/** One way in which a sender sends parts of its spans apart from them. */
export interface AttachmentSource {
  /** Whether anything could ever arrive for this span. It reads nothing from the store. */
  mayAttach(span: Span): boolean;
  /** All the keys that it gives start with one of these. */
  readonly prefixes: readonly string[];
  /** The group that a key is in. An attachment replaces the span's own keys a group at a time. */
  groupOf(key: string): string | undefined;
  /** What the span says of itself that names its attachment. */
  nameOf(span: Span): string[];
  read(name: readonly string[]): Promise<Attachment>;
}

/**
 * How long logs, journals and notes wait for spans that have not come. A run may last for days, and
 * a Collector's queue may hold its spans over a long weekend.
 */
export const UNCLAIMED_MS = 7 * 24 * 60 * 60 * 1000;
