import { NO_SCORES, ScoreTotals, type TraceScore } from "../scores/trace_scores.ts";
import { DEFAULT_NOTE_NAME, type NoteContent, noteText } from "./notes.ts";

/** The most characters of one trace's notes that a search reads. A repeated text counts once. */
const SEARCHED_CHARACTERS = { texts: 64_000, labels: 16_000 } as const;

/** What searches and trends read of a trace's notes, so that they never read the notes themselves. */
export interface NoteSummary {
  noteScores: readonly TraceScore[];
  /** The notes' labels and tags. */
  noteLabels: readonly string[];
  /** The `noteText` of each. A trace with a note has at least one, which may be empty. */
  noteTexts: readonly string[];
}

export const NO_NOTES: NoteSummary = { noteScores: NO_SCORES, noteLabels: [], noteTexts: [] };

/** Takes the notes one at a time, since an answer that many people saw may have many votes. */
export async function summarizeNotes(notes: AsyncIterable<NoteContent>): Promise<NoteSummary> {
  const scores = new ScoreTotals();
  const labels = new FirstTexts(SEARCHED_CHARACTERS.labels);
  const texts = new FirstTexts(SEARCHED_CHARACTERS.texts);
  for await (const note of notes) {
    const { name, score, label, tags } = note;
    // A label counts as a score only if the note names what it judges.
    scores.add({ name, value: score, label: name === DEFAULT_NOTE_NAME ? null : label });
    for (const text of label === null ? tags : [label, ...tags]) labels.add(text);
    texts.add(noteText(note));
  }
  return { noteScores: scores.describe(), noteLabels: labels.list(), noteTexts: texts.list() };
}

class FirstTexts {
  readonly #texts = new Set<string>();

  constructor(private charactersLeft: number) {}

  add(text: string): void {
    if (this.#texts.has(text) || text.length > this.charactersLeft) return;
    this.#texts.add(text);
    this.charactersLeft -= text.length;
  }

  list(): string[] {
    return [...this.#texts].sort();
  }
}
