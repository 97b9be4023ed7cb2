import { useLayoutEffect } from "preact/hooks";

/** What each key does, by `KeyboardEvent.key`. */
type Shortcuts = Record<string, () => void>;

/** Runs the key's shortcut, unless the key belongs to the browser, an input method or a control. */
export function runShortcut(event: KeyboardEvent, shortcuts: Shortcuts): void {
  const { key, ctrlKey, metaKey, altKey, isComposing, defaultPrevented } = event;
  if (ctrlKey || metaKey || altKey || isComposing || defaultPrevented) return;
  if (!Object.hasOwn(shortcuts, key)) return;
  event.preventDefault();
  shortcuts[key]();
}

/** Shortcuts for the whole page, except where the user is typing. */
export function usePageShortcuts(shortcuts: Shortcuts): void {
  useLayoutEffect(() => {
    function listener(event: KeyboardEvent): void {
      if ((event.target as Element).closest("input, textarea, select, dialog")) return;
      runShortcut(event, shortcuts);
    }
    document.addEventListener("keydown", listener);
    return () => document.removeEventListener("keydown", listener);
  });
}
