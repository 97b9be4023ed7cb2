import type { VNode } from "preact";
import { timelineAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { Time } from "../time.tsx";
import { shortId } from "../../model/text/format.ts";
import { DEFAULT_NOTE_NAME, DEFAULT_NOTE_SOURCE, type Note } from "../../model/notes/notes.ts";
import { site } from "../../model/views/site.ts";

interface Props {
  note: Note;
  /** Links to the note's span, if it has one. */
  linked: boolean;
  onDelete(): void;
}

export function NoteItem({ note, linked, onDelete }: Props): VNode {
  const { name, score, label, comment, tags, spanId, source } = note;
  const about = [note.target, note.author, source !== DEFAULT_NOTE_SOURCE && source];
  return (
    <li class="note">
      <div class="note-body">
        {name !== DEFAULT_NOTE_NAME && <strong>{name}</strong>}
        {score !== null && (
          <span class="badge note-score number" title={`Score ${score}`}>
            <span class="visually-hidden">Score</span> {Number(score.toPrecision(6))}
          </span>
        )}
        {label !== null && (
          <span class="badge" title={label}>
            <span class="truncate">{label}</span>
          </span>
        )}
        {comment !== null && <p dir="auto">{comment}</p>}
        {tags.map((tag) => <span key={tag} class="note-tag">#{tag}</span>)}
      </div>
      <div class="note-about">
        {linked && spanId !== null && (
          <a class="link" href={timelineAddress(note.traceId, spanId)}>span {shortId(spanId)}</a>
        )}
        {about.map((text, key) => text && <span key={key}>{text}</span>)}
        <Time iso={note.createdAt} precision="minute" />
      </div>
      {site.canWrite && (
        <button
          type="button"
          class="button quiet square needs-script"
          aria-label="Delete note"
          title="Delete note"
          onClick={onDelete}
        >
          <Icon name="trash" />
        </button>
      )}
    </li>
  );
}
