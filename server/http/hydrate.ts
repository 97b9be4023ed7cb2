import { type ComponentType, h, hydrate } from "preact";

type LoadIsland = () => Promise<{ default: ComponentType<never> }>;

/** Runs in the browser. The page's islands load in parallel, and hydrate in document order. */
export async function hydrateIslands(islands: Record<string, LoadIsland>): Promise<void> {
  const elements = document.querySelectorAll<HTMLElement>("[data-island]");
  const modules = Array.from(elements, ({ dataset }) => islands[dataset.island!]());
  for (const [at, element] of elements.entries()) {
    const props = JSON.parse(element.nextElementSibling!.textContent!);
    hydrate(h((await modules[at]).default as ComponentType, props), element);
  }
}
