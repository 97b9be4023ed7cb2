import type { SpanReading } from "../../model/reading/read_span.ts";
import type { Message } from "../../model/messages/messages.ts";
import type { Status } from "../../model/trace/summary.ts";

/** A value that came with the page as `text`, or the `src` to fetch it from if it was too large. */
export interface Shown {
  label: string;
  text?: string;
  src?: string;
  shortened?: boolean;
}

export interface Attribute extends Shown {
  /** This is set if the row can be expanded to a tree or to its whole text. */
  folded?: { preview: string; length?: number };
}

/** The attributes of a span, an event, a link, a scope or a resource. */
export interface Attributed {
  attributes: Attribute[];
  /** How many the sender dropped at its limit. */
  dropped: number;
}

/** One result of a search. */
export interface ShownDocument {
  rank: number | null;
  /** The document's source, or else its id. */
  title: string | null;
  score: number | null;
  /** The start of its text. */
  preview: string;
  whole: Shown;
}

/** What a span took in or gave out. */
export type Section =
  | (Shown & { as: "value" | "code" | "output" | "error output" })
  | (Omit<Shown, "text"> & { as: "messages"; messages?: Message[]; count: number; open: boolean })
  | (Shown & { as: "documents"; documents: ShownDocument[]; count: number })
  | (Shown & { as: "rows"; rows: Attribute[]; count?: number })
  /** A figure is shown in the span's header. */
  | (Shown & { as: "figure" });

/** When something happened: as ISO text, and in nanoseconds after its span's start. */
export interface Timed {
  time: string;
  offset: number;
}

export interface ShownLog extends Attributed, Timed {
  name: string | null;
  severity: string | null;
  /** The log's body, if that is a short text. Any other body is among its attributes. */
  line: string | null;
}

type Meaning =
  | "type"
  | "agent"
  | "model"
  | "provider"
  | "usage"
  | "cost"
  | "costUpperBound"
  | "finishReason";

/** Everything about one span, as plain data for `SpanDetails`. */
export interface Details extends Pick<SpanReading, Meaning> {
  traceId: string;
  spanId: string;
  name: string;
  status: Status;
  startTime: string | null;
  /** Nanoseconds, or null while the span is open. */
  duration: number | null;
  /** The name is null while the parent has not arrived. */
  parent: { spanId: string; name: string | null } | null;
  hasGraph: boolean;
  /** The span is a model call that could be sent again. */
  hasPrompt: boolean;
  error: { text: string; stack: Shown | null } | null;
  interrupts: Shown[];
  sections: Section[];
  groups: { name: string; attributes: Attribute[] }[];
  events: (Attributed & Timed & { name: string })[];
  /** `rest` has the records without an entry of their own. */
  logs: { entries: ShownLog[]; rest: Attribute[]; count: number };
  links: (Attributed & { traceId: string; spanId: string })[];
  /** The events and links that have no row of their own, in batches. */
  rest: { events: Attribute[]; links: Attribute[] };
  counts: { attributes: number; events: number; links: number };
  dropped: { attributes: number; events: number; links: number };
  resource: Attributed;
  scope: Attributed;
  /** Ids, kind, status code and the like. */
  fields: Attribute[];
}
