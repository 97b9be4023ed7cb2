// This is separate from notes.ts, so that pages and start-up do not load the validator.
import { z } from "zod";
import { toNumber } from "../conventions/values.ts";
import { jsonObject, parseInput, sessionName, spanIdText } from "../text/input.ts";
import { stringifyJson } from "../text/json.ts";
import {
  type AddressedNote,
  DEFAULT_NOTE_NAME,
  DEFAULT_NOTE_SOURCE,
  DEFAULT_VOTE_SOURCE,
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

const isVote = z.boolean().nullish();
const traceId = z.string().regex(/^[0-9a-f]{32}$/i, "expected 32 hex digits").toLowerCase();

const contentFields = {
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

/**
 * The fields that the API adds to a stored note. They are accepted, so that a response can be
 * posted again.
 */
const responseFields = { id: z.unknown().optional(), traceId: z.unknown().optional() };

// Strict, or a note with `span_id` would silently be put on the whole trace.
const note = z.strictObject({
  spanId,
  ...contentFields,
  author: word,
  createdAt: time,
  isVote,
  ...responseFields,
})
  .refine(
    ({ name, score, label, comment, tags }) =>
      name !== DEFAULT_NOTE_NAME || (score ?? label ?? comment ?? tags.at(0)) !== undefined,
    "expected a score, a label, a comment or a tag",
  );

const annotation = z.object({
  session_id: sessionName,
  trace_id: traceId.nullish(),
  span_id: spanId,
  ...contentFields,
  author_id: word,
  created_at: time,
  is_vote: isVote,
});

const vote = z.strictObject({
  traceId,
  spanId,
  name: z.string().trim().min(1).max(NOTE_LIMITS.word),
  value: z.union(
    [z.number(), z.boolean().transform(Number), z.string().trim().min(1).max(NOTE_LIMITS.word)],
    "expected a number, true, false or a label",
  ),
  comment: contentFields.comment,
  user: z.preprocess((user) => typeof user === "number" ? String(user) : user, word).default(null),
  source: word,
  metadata: contentFields.metadata,
  createdAt: time,
});

/**
 * Checks a note as the JSON API takes it.
 *
 * @throws {InvalidInputError}
 * @example
 * await addNote(store, traceId, parseNote({ label: "wrong", comment: "It refunded twice." }));
 */
export function parseNote(value: unknown): NoteContent {
  const { id: _id, traceId: _traceId, isVote, ...content } = parseInput("note", note, value);
  return { ...content, ...isVote && { isVote } };
}

/**
 * Checks a score as an application sends it, and gives the vote that it is stored as.
 *
 * @throws {InvalidInputError}
 * @example
 * await addNotes(store, [parseVote({ traceId, name: "thumbs", value: 0, user: "u-17" })]);
 */
export function parseVote(sent: unknown): { traceId: string; content: NoteContent } {
  const { traceId, value, user, source, ...rest } = parseInput("score", vote, sent);
  // Forms send numbers as text.
  const score = toNumber(value);
  return {
    traceId,
    content: {
      ...rest,
      score,
      label: score === null ? String(value) : null,
      tags: [],
      target: null,
      source: source ?? DEFAULT_VOTE_SOURCE,
      author: user,
      isVote: true,
    },
  };
}

/**
 * Checks one of NOOA's annotations, or what `toAnnotation` wrote.
 *
 * @throws {InvalidInputError}
 * @example
 * await addAnnotations(store, [parseAnnotation({ session_id: "s1", name: "quality", score: 1 })]);
 */
export function parseAnnotation(value: unknown): AddressedNote {
  const { session_id, trace_id, span_id, author_id, created_at, is_vote, ...rest } = parseInput(
    "annotation",
    annotation,
    value,
  );
  return {
    session: session_id,
    traceId: trace_id ?? null,
    content: {
      spanId: span_id,
      ...rest,
      author: author_id,
      createdAt: created_at,
      ...is_vote && { isVote: true },
    },
  };
}
