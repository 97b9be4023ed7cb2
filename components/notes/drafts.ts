// The notes that are being written. A draft lasts as long as its tab, whichever span or page is shown.
import { signal } from "@preact/signals";
import { recall, remember } from "../browser/mod.ts";

/** The form's fields, as they were typed. */
export type Draft = Partial<Record<"comment" | "label" | "score" | "name" | "tags", string>>;

/** The key is the trace or span that the note is about. A form is open while it has a draft. */
const drafts = signal<Record<string, Draft | undefined> | null>(null);

function load(): void {
  drafts.value = recall("drafts") ?? {};
}

/** The server knows of no drafts, so call this only after hydration. */
export function loadDrafts(): void {
  if (drafts.value !== null) return;
  load();
  // A page from the back-forward cache may hold a draft that has been saved since.
  addEventListener("pageshow", ({ persisted }) => persisted && load());
}

export function getDraft(subject: string): Draft | undefined {
  return drafts.value?.[subject];
}

export function setDraft(subject: string, draft: Draft | undefined): void {
  remember("drafts", drafts.value = { ...drafts.value, [subject]: draft });
}
