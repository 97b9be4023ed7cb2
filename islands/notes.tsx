import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { Icon } from "../components/icons.tsx";
import type { Note } from "../model/notes/notes.ts";
import { removeNote, saveNote, useEditedNotes } from "./notes/edits.ts";
import { NoteForm } from "./notes/note_form.tsx";
import { NoteItem } from "./notes/note_item.tsx";

export interface NotesProps {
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
  // A draft for one span must not be saved on the next.
  return <NoteList key={`${props.traceId} ${props.spanId}`} {...props} />;
}

function NoteList({ traceId, spanId, notes }: NotesProps): VNode {
  const [writing, setWriting] = useState(false);
  const [busy, setBusy] = useState(false);
  const [deleted, setDeleted] = useState<Note | null>(null);
  const [problem, setProblem] = useState("");
  const opener = useRef<HTMLButtonElement>(null);
  const subject = spanId ? "span" : "trace";
  const shown = useEditedNotes(traceId, notes).filter((note) => !spanId || note.spanId === spanId);

  function close(): void {
    setWriting(false);
    setProblem("");
    opener.current?.focus();
  }

  async function attempt(change: Promise<void>, done: () => void): Promise<void> {
    setBusy(true);
    setProblem("");
    await change.then(done, (error: Error) => setProblem(error.message));
    setBusy(false);
  }

  /** The button that was pressed is gone, so the keyboard needs a new place. */
  function offerUndo(note: Note | null): void {
    setDeleted(note);
    opener.current?.focus();
  }

  return (
    <div class="notes" role="group" aria-label={`Notes on this ${subject}`}>
      {shown.length > 0 && (
        <ul class="note-list">
          {shown.map((note) => (
            <NoteItem
              key={note.id}
              note={note}
              linked={!spanId}
              onDelete={() => attempt(removeNote(note), () => offerUndo(note))}
            />
          ))}
        </ul>
      )}
      <div class="actions needs-script">
        <button
          ref={opener}
          type="button"
          class="button quiet"
          title={`Add a score, label or comment to this ${subject}`}
          aria-expanded={writing}
          onClick={() => writing ? close() : setWriting(true)}
        >
          <Icon name="plus" /> Add note
        </button>
        <span class="faint" role="status">{deleted && "Note deleted."}</span>
        {deleted && (
          <button
            type="button"
            class="button quiet"
            onClick={() => attempt(saveNote(traceId, deleted), () => offerUndo(null))}
          >
            Undo
          </button>
        )}
      </div>
      {writing && (
        <NoteForm
          subject={subject}
          busy={busy}
          onCancel={close}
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
