import { parseVote } from "../../model/notes/notes_input.ts";
import { InvalidInputError } from "../../model/text/input.ts";
import { HttpError, type State } from "../http/route.ts";
import { addNotes } from "../store/notes/notes.ts";
import type { NewNote } from "../store/notes/notes_writer.ts";

const MAX_SCORES = 1000;

/**
 * Stores one score or a list of them. A bad one in a list does not cost the others their place.
 *
 * @throws {HttpError} 400 if none can be read, and 413 if there are too many.
 */
export async function receiveScores({ store, metrics }: State, body: unknown): Promise<Response> {
  const sent: unknown[] = Array.isArray(body) ? body : [body];
  if (sent.length > MAX_SCORES) {
    throw new HttpError(413, `A request may have ${MAX_SCORES} scores, not ${sent.length}.`);
  }
  const votes: (NewNote & { index: number })[] = [];
  const rejected: { index: number; message: string }[] = [];
  sent.forEach((score, index) => {
    try {
      votes.push({ ...parseVote(score), index });
    } catch (error) {
      if (!(error instanceof InvalidInputError)) throw error;
      rejected.push({ index, message: error.message });
    }
  });
  if (votes.length === 0 && rejected.length > 0) throw new HttpError(400, rejected[0].message);
  const deleted = await store.noteWriter.findDeleted(votes.map(({ traceId }) => traceId));
  for (const { traceId, index } of votes) {
    if (deleted.has(traceId)) {
      rejected.push({ index, message: `The trace ${traceId} was deleted.` });
    }
  }
  const kept = await addNotes(store, votes.filter(({ traceId }) => !deleted.has(traceId)));
  metrics.countTaken("scores", {
    accepted: kept.length,
    rejected: new Map([["", rejected.length]]),
  });
  return Response.json({ accepted: kept.length, rejected });
}
