import type { VNode } from "preact";
import { describeSelection, type Downloadable } from "./download_button.tsx";
import { Icon } from "../icons.tsx";

/** A link to the page that makes cases of a trace, a thread or what a search finds. */
export function DatasetButton(props: Downloadable): VNode | null {
  if ("q" in props && !props.q.trim()) return null;
  return (
    <a
      class="button quiet square"
      href={`/dataset?${new URLSearchParams(props)}`}
      aria-label="Add to dataset"
      title={`Add ${describeSelection(props)} to a dataset…`}
    >
      <Icon name="dataset" />
    </a>
  );
}
