import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../components/icons.tsx";
import { SearchHelp } from "../components/search/help.tsx";
import { runShortcut, usePageShortcuts } from "../components/browser/shortcuts.ts";
import { useTypedText } from "../components/browser/typed_text.ts";
import { onSearch, showSearch } from "../components/search/address.ts";

const TYPING_PAUSE_MS = 90;

interface SearchFieldProps {
  q: string;
  /** The page that shows the results, and the parameters that it is given beside the search. */
  path: string;
  kept: [name: string, value: string][];
  onList: boolean;
}

/** The top bar's search. Above the list it searches as you type, and elsewhere it is a plain form. */
export default function SearchField({ q, path, kept, onList }: SearchFieldProps): VNode {
  const [text, setText] = useState(q);
  const timer = useRef<ReturnType<typeof setTimeout>>();
  // A burst of typing makes one history entry, and not one for each letter.
  const entry = useRef<"push" | "replace">("push");

  function search(words: string): void {
    clearTimeout(timer.current);
    showSearch(words, entry.current);
    entry.current = "replace";
  }

  const field = useTypedText(text, (words) => {
    setText(words);
    clearTimeout(timer.current);
    if (onList) timer.current = setTimeout(() => search(words), TYPING_PAUSE_MS);
  });

  useLayoutEffect(() => {
    if (!onList) return;
    onSearch(({ q }) => {
      clearTimeout(timer.current);
      entry.current = "push";
      setText(q);
    });
  }, []);

  usePageShortcuts({
    "/"(): void {
      field.current!.focus();
      field.current!.select();
    },
  });

  const toResults = (): void => document.querySelector<HTMLElement>(".trace-link")?.focus();
  return (
    <form
      class="search"
      role="search"
      action={path}
      onSubmit={(event) => {
        if (!onList) return;
        event.preventDefault();
        search(field.current!.value);
      }}
    >
      <label class="field">
        <Icon name="search" />
        <input
          ref={field}
          type="search"
          name="q"
          defaultValue={q}
          autocomplete="off"
          spellcheck={false}
          aria-label="Search traces"
          placeholder="Search traces"
          onBlur={() => entry.current = "push"}
          onKeyDown={(event) => onList && runShortcut(event, { ArrowDown: toResults })}
        />
        <kbd aria-hidden="true">/</kbd>
      </label>
      {kept.map(([name, value]) => <input key={name} type="hidden" name={name} value={value} />)}
      <SearchHelp field={field} text={text} />
    </form>
  );
}
