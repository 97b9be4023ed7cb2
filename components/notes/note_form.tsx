import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { NOTE_LIMITS, type NoteContent } from "../../model/notes/notes.ts";
import type { Draft } from "./drafts.ts";

type FieldValue = { name: string; value: string };

interface Props {
  noun: "trace" | "span";
  draft: Draft;
  /** How often the reader has asked for the form. Each time, it takes the focus. */
  openings: number;
  busy: boolean;
  onChange(draft: Draft): void;
  onSave(content: Partial<NoteContent>): void;
  onCancel(): void;
}

function contentOf(draft: Draft): Partial<NoteContent> {
  const text = (field: keyof Draft): string => draft[field]?.trim() ?? "";
  return {
    name: text("name"),
    comment: text("comment"),
    label: text("label"),
    score: text("score") === "" ? null : Number(text("score")),
    tags: text("tags").split(",").map((tag) => tag.trim()),
  };
}

export function NoteForm(
  { noun, draft, openings, busy, onChange, onSave, onCancel }: Props,
): VNode {
  const comment = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => void (openings > 0 && comment.current!.focus()), [openings]);
  const field = (name: keyof Draft): FieldValue => ({ name, value: draft[name] ?? "" });
  return (
    <form
      class="note-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy) onSave(contentOf(draft));
      }}
      onInput={(event) => onChange(Object.fromEntries(new FormData(event.currentTarget)))}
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
        {...field("comment")}
        rows={2}
        maxLength={NOTE_LIMITS.comment}
        aria-label="Comment"
        placeholder={`What went right or wrong in this ${noun}?`}
      />
      <div class="note-fields">
        <Field {...field("label")} title="Label" placeholder="e.g. wrong" />
        <label>
          Score
          <input
            class="input"
            {...field("score")}
            type="number"
            step="any"
            placeholder="e.g. 0.5"
          />
        </label>
        <Field {...field("name")} title="Criterion" placeholder="e.g. correctness" />
        <label>
          Tags
          <input
            class="input"
            {...field("tags")}
            autocomplete="off"
            placeholder="e.g. prompt, refund"
          />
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

function Field({ title, ...input }: FieldValue & { title: string; placeholder: string }): VNode {
  return (
    <label>
      {title}
      <input class="input" maxLength={NOTE_LIMITS.word} autocomplete="off" {...input} />
    </label>
  );
}
