import type { JsonRecord } from "../text/json.ts";

/**
 * The limits are in characters, except `tags`, which is a count. They keep a note within one KV
 * value.
 */
export const NOTE_LIMITS = {
  word: 200,
  comment: 16_000,
  tags: 32,
  metadata: 4000,
} as const;

/** The name and the source of a note that states none. */
export const DEFAULT_NOTE_NAME = "note";
export const DEFAULT_NOTE_SOURCE = "human";
/** The source of a vote that states none. */
export const DEFAULT_VOTE_SOURCE = "app";

/** What a note says. Whatever it does not say is `null`. */
export interface NoteContent {
  /** Null for a note on the whole trace. */
  spanId: string | null;
  /** What is being judged, such as `correctness`. */
  name: string;
  score: number | null;
  label: string | null;
  comment: string | null;
  tags: string[];
  /** A part of the span, such as `output`. */
  target: string | null;
  /** Who judged, such as `human`, `llm` or `eval`. */
  source: string;
  author: string | null;
  metadata: JsonRecord | null;
  /** ISO 8601, in UTC. */
  createdAt: string;
  /** It replaces its author's earlier vote of the same name on the same trace or span. */
  isVote?: true;
}

/** A score, label, comment or tags on a trace or one of its spans. */
export interface Note extends NoteContent {
  /** A hash of the content without its time, so saying the same again makes no second note. */
  id: string;
  traceId: string;
}

/** A note, which has no `traceId` while it waits for its trace. */
export type Annotation = Omit<Note, "traceId"> & { traceId: string | null };

/** A note as NOOA sends it, and as trace files hold it. It may come before its trace. */
export interface AddressedNote {
  session: string;
  /** NOOA names only the session and the span. */
  traceId: string | null;
  content: NoteContent;
}

/** The words by which a search finds a note. */
export function noteText({ name, label, comment, tags }: NoteContent): string {
  return [name === DEFAULT_NOTE_NAME ? null : name, label, comment, ...tags]
    .filter((text) => text !== null).join("\n");
}

/**
 * A note as one of the items of a trace file's `{"annotations": […]}` line. `parseAnnotation`
 * reads it back.
 *
 * @example
 * JSON.stringify({ annotations: notes.map((note) => toAnnotation(note, sessionOf(facts))) });
 */
export function toAnnotation(
  note: Annotation,
  session: string | null,
): JsonRecord {
  const { id, traceId, spanId, author, createdAt, isVote, ...rest } = note;
  return {
    id,
    // NOOA requires a session.
    session_id: session ?? traceId,
    trace_id: traceId,
    span_id: spanId,
    ...rest,
    author_id: author,
    created_at: createdAt,
    ...isVote && { is_vote: true },
  };
}
