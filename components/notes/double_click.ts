/**
 * Ignores the second click of a double click, anywhere on the page. The first one adds or removes a
 * row, so the second would hit whatever has moved under the pointer, such as another note's delete
 * button.
 */
export function ignoreRestOfDoubleClick(): void {
  const listening = new AbortController();
  document.addEventListener("click", (event) => {
    if (event.detail < 2) return listening.abort();
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true, signal: listening.signal });
}
