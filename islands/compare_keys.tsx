import { useLayoutEffect } from "preact/hooks";
import { openPage } from "../components/browser/mod.ts";
import { usePageShortcuts } from "../components/browser/shortcuts.ts";

/** Opens the address that a key stands for, and scrolls the list to the selected row. */
export default function CompareKeys({ keys }: { keys: Record<string, string> }): null {
  usePageShortcuts(
    Object.fromEntries(
      Object.entries(keys).map(([key, to]) => [key, () => openPage(to)]),
    ),
  );
  useLayoutEffect(() => {
    const list = document.querySelector(".compare-rows")!;
    const row = list.querySelector<HTMLElement>("[aria-current]")!;
    // A row of the first screen stays where it was clicked.
    if (row.offsetTop + 2 * row.offsetHeight > list.clientHeight) {
      list.scrollTop = row.offsetTop - list.clientHeight / 2;
    }
  }, []);
  return null;
}
