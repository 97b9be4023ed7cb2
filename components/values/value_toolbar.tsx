import type { JSX } from "preact";
import { formatCount } from "../../model/text/format.ts";
import { Icon, type IconName } from "../icons.tsx";
import { CopyAction } from "./copy_action.tsx";
import type { Tree } from "./use_tree.ts";

interface ToolbarProps {
  tree: Tree;
  text: string;
  label: string;
}

export function ValueToolbar({ tree, text, label }: ToolbarProps): JSX.Element {
  const { query, matches, position, raw } = tree;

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
          type="search"
          placeholder="Find"
          aria-label={`Search in ${label}`}
          autocomplete="off"
          spellcheck={false}
          onInput={(event) => tree.search(event.currentTarget.value)}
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
