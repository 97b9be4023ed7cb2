import type { VNode } from "preact";
import { site } from "../../model/views/site.ts";
import { describeSelection, type Downloadable } from "./download_button.tsx";
import { Icon } from "../icons.tsx";

/** A link to the page that asks before it deletes a trace, a thread or what a search finds. */
export function DeleteButton(props: Downloadable): VNode | null {
  if (!site.canWrite) return null;
  return (
    <a
      class="button quiet square delete-button"
      href={`/delete?${new URLSearchParams(props)}`}
      aria-label="Delete"
      title={`Delete ${describeSelection(props)}…`}
    >
      <Icon name="trash" />
    </a>
  );
}
