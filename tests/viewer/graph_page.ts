import type { BrowserContextOptions } from "playwright-core";
import { openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { toRequest, traceId } from "../support/spans.ts";
import type { JsonSpan } from "../../bench/traffic.ts";

/** A server, and a browser with ways to read the graph view. Use `await using`. */
export async function openGraphView(options?: BrowserContextOptions) {
  const server = await startServer();
  const browser = await openBrowser(server.url, options);
  const { page } = browser;
  const ids = (selector: string) =>
    page.locator(`.diagram ${selector}`)
      .evaluateAll((parts) => parts.map((part) => part.getAttribute("data-id")).sort());
  return {
    ...browser,
    server,
    ids,
    panel: page.getByRole("region", { name: "Selected step" }),
    button: (name: string) => page.getByRole("button", { name, exact: true }),
    node: (id: string) => page.locator(`.diagram .node[data-id="${id}"]`),
    drawn: () => page.waitForSelector(".diagram .node"),
    /** Waits until a step's detail is shown. */
    atStep: (step: number) =>
      page.locator('.step-panel[aria-busy="false"]:has(.step-views) h2', {
        hasText: new RegExp(`^Step ${step.toLocaleString("en")} `),
      }).waitFor(),
    /** Stores the spans of a numbered trace and opens it. */
    async show(trace: number, spans: JsonSpan[], query = "") {
      await server.send(toRequest(spans));
      await browser.visit(`/traces/${traceId(trace)}${query}`);
    },
    async [Symbol.asyncDispose]() {
      try {
        await browser[Symbol.asyncDispose]();
      } finally {
        await server[Symbol.asyncDispose]();
      }
    },
  };
}
