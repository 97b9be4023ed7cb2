import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../components/icons.tsx";
import type { Note } from "../model/notes/notes.ts";
import { counted } from "../model/text/format.ts";
import { site } from "../model/views/site.ts";
import { ignoreRestOfDoubleClick } from "../components/notes/double_click.ts";
import { getDraft, loadDrafts, setDraft } from "../components/notes/drafts.ts";
import { deletedNotes, editedNotes, removeNote, saveNote } from "../components/notes/edits.ts";
import { NoteForm } from "../components/notes/note_form.tsx";
import { NoteItem } from "../components/notes/note_item.tsx";

interface NotesProps {
  traceId: string;
  /** Shows and adds only this span's notes. Without it, all of the trace's show. */
  spanId?: string;
  /** As `listNotes` gives them. */
  notes: readonly Note[];
}

/**
 * The notes on a trace or a span, and a form to add one.
 *
 * @example
 * ```tsx ignore
 * <Notes traceId={traceId} notes={await listNotes(store, traceId)} />
 * ```
 */
export default function Notes(props: NotesProps): VNode {
  const subject = `${props.traceId} ${props.spanId ?? ""}`;
  useLayoutEffect(loadDrafts, []);
  // A request for one span must not show its failure on the next.
  return <NoteList key={subject} subject={subject} {...props} />;
}

function NoteList(
  { traceId, spanId, notes, subject }: NotesProps & { subject: string },
): VNode | null {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  // Only a click on the button moves the focus into the form. A form that is restored from a draft
  // does not.
  const [openings, setOpenings] = useState(0);
  const opener = useRef<HTMLButtonElement>(null);
  const noun = spanId ? "span" : "trace";
  const belongs = (note: Note): boolean => !spanId || note.spanId === spanId;
  const shown = editedNotes(traceId, notes).filter(belongs);
  const deleted = deletedNotes.value.filter(belongs);
  const draft = site.canWrite ? getDraft(subject) : undefined;
  if (!site.canWrite && shown.length === 0) return null;

  /** The control that was used has been removed, so the focus moves to the button. */
  const focusOpener = (): void => opener.current?.focus();

  function close(): void {
    setDraft(subject, undefined);
    setProblem("");
    focusOpener();
  }

  function toggleForm(): void {
    ignoreRestOfDoubleClick();
    if (draft && !Object.values(draft).some(Boolean)) return close();
    setDraft(subject, draft ?? {});
    setOpenings(openings + 1);
  }

  async function attempt(change: Promise<void>, done: () => void): Promise<void> {
    ignoreRestOfDoubleClick();
    setBusy(true);
    setProblem("");
    await change.then(done, (error: Error) => setProblem(error.message));
    setBusy(false);
  }

  return (
    <div class="notes" role="group" aria-label={`Notes on this ${noun}`}>
      {shown.length > 0 && (
        <ul class="note-list">
          {shown.map((note) => (
            <NoteItem
              key={note.id}
              note={note}
              linked={!spanId}
              onDelete={() => attempt(removeNote(note), focusOpener)}
            />
          ))}
        </ul>
      )}
      {site.canWrite && (
        <div class="actions needs-script">
          <button
            ref={opener}
            type="button"
            class="button quiet"
            title={`Add a score, label or comment to this ${noun}`}
            aria-expanded={draft !== undefined}
            onClick={toggleForm}
          >
            <Icon name="plus" /> Add note
          </button>
          <span class="faint" role="status">
            {deleted.length > 0 &&
              `${deleted.length === 1 ? "Note" : counted(deleted.length, "note")} deleted.`}
          </span>
          {deleted.length > 0 && (
            <button
              type="button"
              class="button quiet"
              title="Bring back the note that was deleted last"
              onClick={() =>
                attempt(
                  saveNote(traceId, deleted.at(-1)!),
                  () => deleted.length > 1 || focusOpener(),
                )}
            >
              Undo
            </button>
          )}
        </div>
      )}
      {draft && (
        <NoteForm
          noun={noun}
          draft={draft}
          openings={openings}
          busy={busy}
          onChange={(next) => setDraft(subject, next)}
          onCancel={() => {
            ignoreRestOfDoubleClick();
            close();
          }}
          onSave={(content) => attempt(saveNote(traceId, { ...content, spanId }), close)}
        />
      )}
      {problem && (
        <p class="callout" data-status="failed" role="alert">
          <Icon name="warning" />
          <span>{problem}</span>
        </p>
      )}
    </div>
  );
}
