import { recall, remember } from "../browser/mod.ts";

/** Identifies an element by a selector, and by its index among the selector's matches. */
type Locator = [selector: string, index: number];

/** The attributes that can identify an element, with the most specific first. */
const NAMING = ["href", "name", "role", "aria-label", "class"];

const key = (): string => `focus ${location.pathname}${location.search}`;

/** After Back or Forward, puts the focus where it was when the page was left. */
export function restoreFocusOnBack(): void {
  addEventListener("pagehide", () => remember(key(), locatorOf(document.activeElement)));
  const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const locator = visit?.type === "back_forward" && recall<Locator>(key());
  if (locator) focusOnceDrawn(locator);
}

function locatorOf(element: Element | null): Locator | undefined {
  const name = NAMING.find((name) => element?.hasAttribute(name));
  if (!element || !name) return undefined;
  // Rows may have come or gone by the time that the reader is back.
  const row = element.closest("tr[id], li[id]");
  const selector = `${row ? `#${CSS.escape(row.id)} ` : ""}${element.localName}` +
    `[${name}="${CSS.escape(element.getAttribute(name)!)}"]`;
  return [selector, Array.from(document.querySelectorAll(selector)).indexOf(element)];
}

/**
 * The element may appear later, after a long search or a large step has loaded. Any input from the
 * reader ends the wait.
 */
function focusOnceDrawn([selector, index]: Locator): void {
  const changes = new MutationObserver(focus);
  function focus(): void {
    const element = document.querySelectorAll<HTMLElement>(selector)[index];
    element?.focus();
    if (element === document.activeElement) changes.disconnect();
  }
  changes.observe(document.body, { childList: true, subtree: true });
  for (const type of ["keydown", "pointerdown", "wheel"]) {
    addEventListener(type, () => changes.disconnect(), { once: true, passive: true });
  }
  focus();
}
