// Runs a test in Chromium and in Firefox, for what they do differently, such as Back and the
// clipboard. It uses Puppeteer, because Playwright drives only its own build of Firefox.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import puppeteer, { type Page } from "puppeteer-core";
import { findChromium } from "../../scripts/chromium.ts";
import { BROWSER_TEST } from "./browser.ts";

function findFirefox() {
  const folders = (Deno.env.get("PATH") ?? "").split(delimiter);
  return Deno.env.get("FIREFOX_PATH") ||
    folders.map((folder) => join(folder, "firefox-esr")).find((path) => existsSync(path));
}

const BROWSERS = {
  Chromium: { browser: "chrome", executablePath: findChromium(), args: ["--no-sandbox"] },
  Firefox: { browser: "firefox", executablePath: findFirefox() },
} as const;

/** Opens an address in a new tab, and waits until its islands are hydrated. */
type OpenTab = (url: string) => Promise<Page>;

/** Registers the test once for each browser. It is ignored for Firefox if that is not installed. */
export function testInBothBrowsers(
  name: string,
  test: (t: Deno.TestContext, openTab: OpenTab) => Promise<void>,
) {
  for (const [browserName, options] of Object.entries(BROWSERS)) {
    const ignore = browserName === "Firefox" && !options.executablePath;
    Deno.test(`${name}, in ${browserName}`, { ...BROWSER_TEST, ignore }, async (t) => {
      const defaultViewport = { width: 1440, height: 900 };
      await using browser = await puppeteer.launch({
        ...options,
        defaultViewport,
        timeout: 90_000,
      });
      const errors: string[] = [];
      await test(t, async (url) => {
        const page = await browser.newPage();
        page.on("pageerror", (error) => errors.push(String(error)));
        await page.goto(url);
        await page.waitForSelector("html[data-hydrated]");
        return page;
      });
      assert.deepEqual(errors, []);
    });
  }
}
