import assert from "node:assert/strict";
import type { Page } from "puppeteer-core";
import { testInBothBrowsers } from "../support/both_browsers.ts";
import { startServer } from "../support/server.ts";
import { toRequest, traceId } from "../support/spans.ts";
import { eventually } from "../support/wait.ts";
import { run } from "./page_support.ts";

const token = "a-token-for-this-test";
const SECRET = "the patient's diagnosis";

const textOf = (page: Page) => page.evaluate(() => document.body.textContent);

/** It waits for the islands too, because Firefox reports an error if a page is left as they load. */
const shows = (page: Page, text: string) =>
  eventually(async () => {
    assert.ok((await textOf(page)).includes(text), text);
    assert.ok(await page.$("html[data-hydrated]"));
  });

async function click(page: Page, selector: string) {
  await page.bringToFront();
  await page.waitForSelector(`html[data-hydrated] ${selector}`);
  await page.click(selector);
}

async function signIn(page: Page) {
  await click(page, "#token");
  await page.keyboard.type(`${token}\n`);
  await shows(page, "Sign out");
}

async function assertAsksForToken(page: Page) {
  await shows(page, "Enter this server's");
  assert.ok(!(await textOf(page)).includes("diagnosis"));
}

testInBothBrowsers("signing out", async (t, openTab) => {
  await using server = await startServer({ token });
  await using neighbour = await startServer({ token });
  await server.send(toRequest([run(1, SECRET)]));
  await neighbour.send(toRequest([run(1, "next door")]));

  const nextDoor = await openTab(neighbour.url);
  await signIn(nextDoor);
  const page = await openTab(server.url);
  await signIn(page);
  const others = [
    await openTab(`${server.url}/?q=diagnosis`),
    await openTab(`${server.url}/compare?a=${traceId(1)}`),
  ];
  for (const other of others) await shows(other, SECRET);
  // Back will lead to this page, which has no stream that could notice the sign-out for it.
  await page.bringToFront();
  await page.goto(`${server.url}/compare?a=${traceId(1)}`);
  await click(page, ".brand");
  await click(page, ".trace-link");
  await click(page, ".trace-header .notes button");
  await page.keyboard.type("a private draft");
  await click(page, ".sign-out");
  await assertAsksForToken(page);

  await t.step("takes the traces off the other tabs, with or without a stream", async () => {
    for (const other of others) {
      await assertAsksForToken(other);
      await shows(other, "Signed out");
    }
  });

  await t.step("leaves nothing for Back to show, and no draft", async () => {
    await page.evaluate(() => {
      document.body.textContent = "before Back";
      history.go(-2);
    });
    await assertAsksForToken(page);
    assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /private/);
  });

  await t.step("leaves another server on the same host signed in", async () => {
    await shows(await openTab(neighbour.url), "next door");
  });

  await t.step("lets a tab sign in again and go on where it was", async () => {
    await signIn(others[0]);
    assert.equal(await others[0].evaluate(() => location.href), `${server.url}/?q=diagnosis`);
    await shows(await openTab(neighbour.url), "next door");
  });
});
