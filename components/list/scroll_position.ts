/** Whether the reader has moved into the list, by scrolling or with the keyboard. */
export function isReading(): boolean {
  return scrollY > 0 || document.activeElement?.closest(".traces tbody") != null;
}

/**
 * Saves the focus and the position of the top visible row, and returns a function that restores
 * both.
 */
export function saveScrollPosition(): () => void {
  const focused = document.activeElement as HTMLElement;
  const rows = scrollY > 0 ? Array.from(document.querySelectorAll(".traces tbody tr")) : [];
  const tops = rows.map((row) => [row, row.getBoundingClientRect().top] as const);
  return () => {
    const [row, top] = tops.find(([row, top]) => top >= 0 && row.isConnected) ?? [];
    if (row) scrollBy(0, row.getBoundingClientRect().top - top!);
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  };
}

/** Moves the focus to the next or the previous row. Above the first is the search field. */
export function focusRow(step: 1 | -1): void {
  const links = Array.from(document.querySelectorAll<HTMLElement>(".trace-link"));
  const row = document.activeElement?.closest("tr");
  const from = links.findIndex((link) => row?.contains(link));
  if (from === 0 && step < 0) document.querySelector<HTMLElement>(".search input")!.focus();
  else links[from < 0 ? 0 : from + step]?.focus();
}
