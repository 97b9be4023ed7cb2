// What the viewer in a shared file has in place of a store.
import type { ModelPrice } from "@pydantic/genai-prices";
import type { Note } from "../notes/notes.ts";
import type { Attributes, AttributeValue, Resource, Span } from "../span/span.ts";
import type { TraceRecord } from "../trace/summary.ts";
import type { Part } from "./request.ts";

export interface Saved {
  subject: "trace" | "thread" | "comparison";
  /** In milliseconds since the epoch. A run that was going stays as it was then. */
  savedAt: number;
  leftOut: Part[];
  maskCount: number;
  /** The team's own prices, of the models in the file alone. */
  prices: [string, ModelPrice][];
  /** A thread's are oldest first, and a comparison's are A and B. */
  records: TraceRecord[];
}

export interface SavedTrace {
  notes: Note[];
  /** The resources and scopes, which spans name by their place here. */
  origins: Plain<Resource>[];
  spans: PlainSpan[];
}

type Entries = [string, AttributeValue][];
type Attributed = { attributes: Attributes };
type Plain<T extends Attributed> = Omit<T, "attributes"> & { attributes: Entries };
type PlainSpan = Omit<Plain<Span>, "events" | "links" | "resource" | "scope"> & {
  events: Plain<Span["events"][number]>[];
  links: Plain<Span["links"][number]>[];
  resource: number;
  scope: number;
};

const SPAN_FIELDS = [
  ...["traceId", "spanId", "parentSpanId", "name", "kind", "start", "end", "open"],
  ...["statusCode", "statusMessage", "traceState", "flags", "droppedEvents", "droppedLinks"],
] as (keyof Span)[];

/** Decoded spans have getters, which no spread would copy. */
function plain<T extends Attributed>(owner: T, fields: readonly string[]): Plain<T> {
  const { attributes } = owner;
  return Object.fromEntries([
    ...[...fields, "droppedAttributes"].map((field) => [field, owner[field as keyof T]]),
    ["attributes", Array.from(attributes.keys(), (key) => [key, attributes.get(key)])],
  ]);
}

/** Turns the spans of one trace into plain data, one at a time. */
export class SpanSaver {
  readonly origins: SavedTrace["origins"] = [];
  readonly #places = new Map<Resource, number>();

  save(span: Span): PlainSpan {
    return {
      ...plain(span, SPAN_FIELDS),
      events: span.events.map((event) => plain(event, ["name", "time", "isLog"])),
      links: span.links.map((link) => plain(link, ["traceId", "spanId", "traceState", "flags"])),
      resource: this.#placeOf(span.resource),
      scope: this.#placeOf(span.scope),
    };
  }

  #placeOf(origin: Resource): number {
    if (!this.#places.has(origin)) {
      this.#places.set(
        origin,
        this.origins.push(plain(origin, ["name", "version", "schemaUrl"])) - 1,
      );
    }
    return this.#places.get(origin)!;
  }
}

export function restoreSpans({ origins, spans }: SavedTrace): Span[] {
  const restore = <T extends { attributes: Entries }>(
    owner: T,
  ): Omit<T, "attributes"> & Attributed => ({ ...owner, attributes: new Map(owner.attributes) });
  const restored = origins.map(restore);
  return spans.map((span) => ({
    ...restore(span),
    events: span.events.map(restore),
    links: span.links.map(restore),
    resource: restored[span.resource],
    scope: restored[span.scope] as Span["scope"],
  }));
}
