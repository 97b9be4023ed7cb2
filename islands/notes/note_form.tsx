import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { NOTE_LIMITS, type NoteContent } from "../../model/notes/notes.ts";

interface Props {
  subject: "trace" | "span";
  busy: boolean;
  onSave(content: Partial<NoteContent>): void;
  onCancel(): void;
}

function readForm(form: HTMLFormElement): Partial<NoteContent> {
  const data = new FormData(form);
  const text = (field: string): string => (data.get(field) as string).trim();
  return {
    name: text("name"),
    comment: text("comment"),
    label: text("label"),
    score: text("score") === "" ? null : Number(text("score")),
    tags: text("tags").split(",").map((tag) => tag.trim()),
  };
}

export function NoteForm({ subject, busy, onSave, onCancel }: Props): VNode {
  const comment = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => comment.current!.focus(), []);
  return (
    <form
      class="note-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) onSave(readForm(event.currentTarget));
      }}
      onKeyDown={(event) => {
        // The page's shortcuts, such as the replay's arrow keys, are not for typing.
        event.stopPropagation();
        if (event.isComposing) return;
        if (event.key === "Escape") onCancel();
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
          event.preventDefault();
          event.currentTarget.requestSubmit();
        }
      }}
    >
      <textarea
        ref={comment}
        class="input"
        name="comment"
        rows={2}
        maxLength={NOTE_LIMITS.comment}
        aria-label="Comment"
        placeholder={`What went right or wrong in this ${subject}?`}
      />
      <div class="note-fields">
        <Field name="label" title="Label" placeholder="e.g. wrong" />
        <label>
          Score
          <input class="input" name="score" type="number" step="any" placeholder="e.g. 0.5" />
        </label>
        <Field name="name" title="Criterion" placeholder="e.g. correctness" />
        <label>
          Tags
          <input class="input" name="tags" autocomplete="off" placeholder="e.g. prompt, refund" />
        </label>
        <div class="actions">
          <button type="button" class="button quiet" onClick={onCancel}>Cancel</button>
          <button type="submit" class="button primary" aria-disabled={busy} title="Ctrl+Enter">
            Save note
          </button>
        </div>
      </div>
    </form>
  );
}

function Field({ title, ...input }: { name: string; title: string; placeholder: string }): VNode {
  return (
    <label>
      {title}
      <input class="input" maxLength={NOTE_LIMITS.word} autocomplete="off" {...input} />
    </label>
  );
}
