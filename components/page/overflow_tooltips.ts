/** Gives any truncated text a tooltip with the whole text. */
export function addOverflowTooltips(): void {
  document.addEventListener("pointerover", addTooltip);
}

function addTooltip({ target }: PointerEvent): void {
  const box = (target as Element).closest<HTMLElement>(".truncate, .figures dd");
  if (!box || box.closest("[title]")) return;
  if (box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight) return;
  box.title = box.textContent;
  // The element may be drawn again with another text.
  box.addEventListener("pointerleave", () => box.removeAttribute("title"), { once: true });
}
