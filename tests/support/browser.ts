import assert from "node:assert/strict";
import axe from "axe-core";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { findChromium } from "../../scripts/chromium.ts";

/** Options for `Deno.test`, which would otherwise report Playwright's timers and pipes as leaks. */
export const BROWSER_TEST = { sanitizeOps: false, sanitizeResources: false };

/**
 * Opens a page in a new Chromium. Use `await using`: leaving the block fails the test if the page logged
 * an error or asked another origin for anything. A test that expects an error empties `problems`.
 */
export async function openBrowser(origin: string, options: BrowserContextOptions = {}) {
  const browser = await chromium.launch({ executablePath: findChromium() });
  const context = await browser.newContext({
    baseURL: origin,
    viewport: { width: 1440, height: 900 },
    timezoneId: "UTC",
    locale: "en-US",
    ...options,
  });
  const problems: string[] = [];
  context.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  context.on("weberror", (error) => problems.push(String(error.error().stack)));
  context.on("request", (request) => {
    const url = request.url();
    if (!url.startsWith(`${origin}/`) && !/^(data|blob):/.test(url)) problems.push(`asked ${url}`);
  });
  const page = await context.newPage();
  return {
    page,
    context,
    problems,
    /** Opens a path and waits until its islands are hydrated. */
    async visit(path: string) {
      await page.goto(path);
      await page.waitForSelector("html[data-hydrated]", { state: "attached" });
    },
    async [Symbol.asyncDispose]() {
      await browser.close();
      assert.deepEqual(problems, []);
    },
  };
}

/** The two schemes differ only in colour, so the other rules need to run only once. */
const AXE_OPTIONS = { dark: { runOnly: ["color-contrast", "link-in-text-block"] }, light: {} };

/** Fails on a serious or critical axe finding, in light or in dark. */
export async function assertAccessible(page: Page) {
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    // Describing and returning every element that passes would take longer than the check itself.
    const options = JSON.stringify({ ...AXE_OPTIONS[colorScheme], resultTypes: ["violations"] });
    const script = `axe.run(${options}).then(({ violations }) => violations)`;
    const violations = await page.evaluate<axe.Result[]>(script);
    const findings = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)
      );
    assert.deepEqual(findings, [], `axe findings in ${colorScheme}:\n${findings.join("\n")}`);
  }
  await page.emulateMedia({ reducedMotion: null });
}
