// Apart from notes.ts, so that pages and start-up do not load the validator.
import { z } from "zod";
import { jsonObject, parseInput, sessionName, spanIdText } from "../text/input.ts";
import { stringifyJson } from "../text/json.ts";
import {
  type AddressedNote,
  DEFAULT_NOTE_NAME,
  DEFAULT_NOTE_SOURCE,
  NOTE_LIMITS,
  type NoteContent,
} from "./notes.ts";

/** Absent, null and blank all mean that nothing was said. */
function optionalText(limit: number): z.ZodType<string | null> {
  return z.string().max(limit).nullish().transform((text) => text?.trim() ? text : null);
}

const word = optionalText(NOTE_LIMITS.word);
const spanId = spanIdText.nullish().transform((id) => id ?? null);
const time = z.iso.datetime({ offset: true }).nullish()
  .transform((text) => new Date(text ?? Date.now()).toISOString());

const said = {
  name: word.transform((name) => name ?? DEFAULT_NOTE_NAME),
  score: z.number().nullish().transform((score) => score ?? null),
  label: word,
  comment: optionalText(NOTE_LIMITS.comment),
  tags: z.array(word).max(NOTE_LIMITS.tags).nullish()
    .transform((tags) => [...new Set(tags)].filter((tag) => tag !== null)),
  target: word,
  source: word.transform((source) => source ?? DEFAULT_NOTE_SOURCE),
  metadata: jsonObject.nullish().transform((value) => value ?? null).refine(
    (value) => stringifyJson(value).length <= NOTE_LIMITS.metadata,
    `expected at most ${NOTE_LIMITS.metadata} characters of JSON`,
  ),
};

/** What an answer adds, so that it can be sent again. */
const answered = { id: z.unknown().optional(), traceId: z.unknown().optional() };

// Strict, or a note with `span_id` would silently be put on the whole trace.
const note = z.strictObject({ spanId, ...said, author: word, createdAt: time, ...answered }).refine(
  ({ name, score, label, comment, tags }) =>
    name !== DEFAULT_NOTE_NAME || (score ?? label ?? comment ?? tags.at(0)) !== undefined,
  "expected a score, a label, a comment or a tag",
);

const annotation = z.object({
  session_id: sessionName,
  trace_id: z.string().regex(/^[0-9a-f]{32}$/i, "expected 32 hex digits").toLowerCase().nullish(),
  span_id: spanId,
  ...said,
  author_id: word,
  created_at: time,
});

/**
 * Checks a note as the JSON API takes it.
 *
 * @throws {InvalidInputError}
 * @example
 * await addNote(store, traceId, parseNote({ label: "wrong", comment: "It refunded twice." }));
 */
export function parseNote(value: unknown): NoteContent {
  const { id: _id, traceId: _traceId, ...content } = parseInput("note", note, value);
  return content;
}

/**
 * Checks one of NOOA's annotations, or what `toAnnotation` wrote.
 *
 * @throws {InvalidInputError}
 * @example
 * await addAnnotation(store, parseAnnotation({ session_id: "s1", name: "quality", score: 1 }));
 */
export function parseAnnotation(value: unknown): AddressedNote {
  const { session_id, trace_id, span_id, author_id, created_at, ...rest } = parseInput(
    "annotation",
    annotation,
    value,
  );
  return {
    session: session_id,
    traceId: trace_id ?? null,
    content: { spanId: span_id, ...rest, author: author_id, createdAt: created_at },
  };
}
