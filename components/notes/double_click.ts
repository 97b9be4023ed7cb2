/**
 * Drops the further clicks of a double click, anywhere on the page. The first one adds or removes a
 * row, so the next would land on whatever has moved under the pointer, such as another note's bin.
 */
export function dropFurtherClicks(): void {
  const listening = new AbortController();
  document.addEventListener("click", (event) => {
    if (event.detail < 2) return listening.abort();
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true, signal: listening.signal });
}
