import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatCount } from "../../model/text/format.ts";
import { Icon, type IconName } from "../icons.tsx";
import { CopyAction } from "./copy_action.tsx";
import type { Tree } from "./tree/use_tree.ts";

interface ToolbarProps {
  tree: Tree;
  text: string;
  label: string;
}

/**
 * The last query for each label. A reader who searches one step's state usually wants the same word
 * in the next step's.
 */
const lastQueries = new Map<string, string>();

export function ValueToolbar({ tree, text, label }: ToolbarProps): JSX.Element {
  const { query, matches, position, raw } = tree;
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    // The reader may also have typed before the script ran.
    const words = field.current!.value ||= lastQueries.get(label) ?? "";
    if (words) search(words);
  }, []);

  function search(words: string): void {
    lastQueries.set(label, words);
    tree.search(words);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // Enter also confirms a word in an input method.
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    tree.moveMatch(event.shiftKey ? -1 : 1);
  }

  const action = (icon: IconName, name: string, onClick: () => void): JSX.Element => (
    <button type="button" class="value-action" aria-label={name} title={name} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
  return (
    <div class="value-toolbar needs-script">
      <label class="field value-search">
        <Icon name="search" />
        <input
          ref={field}
          type="search"
          placeholder="Find"
          aria-label={`Search in ${label}`}
          autocomplete="off"
          spellcheck={false}
          onInput={(event) => search(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </label>
      <span class="value-count number" role="status">
        {query && (matches.length > 0
          ? `${formatCount(position + 1)} of ${formatCount(matches.length)}`
          : "No matches")}
      </span>
      {matches.length > 1 && action("up", "Match above", () => tree.moveMatch(-1))}
      {matches.length > 1 && action("down", "Match below", () => tree.moveMatch(1))}
      {(tree.hasMessages || raw) && (
        <button
          type="button"
          class="value-action"
          aria-pressed={raw}
          title="Show the messages as JSON"
          onClick={() => tree.setRaw(!raw)}
        >
          JSON
        </button>
      )}
      {typeof tree.root.value !== "string" && (
        <>
          {action("unfold", "Expand all", tree.unfoldAll)}
          {action("fold", "Collapse all", tree.foldAll)}
        </>
      )}
      <CopyAction label={`Copy ${label}`} text={() => text} />
    </div>
  );
}
