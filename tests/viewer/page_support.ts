import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { jsonSpan } from "../support/spans.ts";
import { eventually } from "../support/wait.ts";

/** Waits until `read` gives the expected value, and fails with the difference if it never does. */
export async function becomes(read: () => unknown, expected: unknown) {
  await eventually(async () => assert.deepEqual(await read(), expected));
}

/** The text of each match, with single spaces. */
export async function texts(page: Page, selector: string) {
  return (await page.locator(selector).allTextContents()).map((text) =>
    text.replace(/\s+/g, " ").trim()
  );
}

/** The named values of a `<dl class="figures">`. */
export async function figures(page: Page, owner: string) {
  const values = await texts(page, `${owner} .figures dd`);
  const names = await texts(page, `${owner} .figures dt`);
  return Object.fromEntries(names.map((name, at) => [name, values[at]]));
}

/** Fails if the page scrolls sideways on a phone. */
export async function assertFitsAPhone(page: Page) {
  await page.setViewportSize({ width: 420, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 420);
  await page.setViewportSize({ width: 1440, height: 900 });
}

/** Fails if the page has loaded 50 KB or more of gzipped script. */
export async function assertLittleScript(page: Page) {
  const sizes = await page.evaluate(() =>
    performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".js"))
      .map((script) => (script as PerformanceResourceTiming).encodedBodySize)
  );
  const total = sizes.reduce((sum, size) => sum + size);
  assert.ok(total > 20_000 && total < 50_000, `${total} bytes`);
}

/** A whole run in one span. Later numbers start later. */
export function run(trace: number, input: string, values = {}) {
  return jsonSpan(trace, 1, {
    start: trace * 10,
    values: { "nodestep.input": JSON.stringify(input), "nodestep.status": "completed", ...values },
  });
}

export function modelCall(model: string, input: number, output: number) {
  return {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": model,
    "gen_ai.usage.input_tokens": input,
    "gen_ai.usage.output_tokens": output,
  };
}

export const failure = (message: string) => ({ status: { code: 2, message } });

/** Markup that must stay text wherever it shows. */
export const MARKUP = `</script><img src="/missing.png"><b id="injected">x</b>`;
