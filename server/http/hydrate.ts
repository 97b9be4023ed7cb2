import { type ComponentType, h, hydrate } from "preact";
import { site } from "../../model/views/site.ts";
import "./links.ts";

type LoadIsland = () => Promise<{ default: ComponentType<never> }>;

/** Runs in the browser: brings each island that the server marked to life. */
export async function hydrateIslands(islands: Record<string, LoadIsland>): Promise<void> {
  Object.assign(site, JSON.parse(document.documentElement.dataset.site!));
  const elements = document.querySelectorAll<HTMLElement>("[data-island]");
  await Promise.all(Array.from(elements, async (element) => {
    const props = JSON.parse(element.nextElementSibling!.textContent!);
    const Island = (await islands[element.dataset.island!]()).default as ComponentType;
    hydrate(h(Island, props), element);
  }));
  document.documentElement.dataset.hydrated = "";
}
