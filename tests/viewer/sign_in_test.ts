import assert from "node:assert/strict";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { startServer } from "../support/server.ts";
import { assertFitsAPhone, becomes, texts } from "./page_support.ts";

const token = "a-token-for-this-test";

Deno.test("the viewer behind a token", BROWSER_TEST, async (t) => {
  await using server = await startServer({ token });
  await using browser = await openBrowser(server.url);
  const { page, visit } = browser;

  await t.step("offers nothing but the form until the reader has signed in", async () => {
    await visit("/");
    assert.equal(await page.locator(".top-bar :is(nav, input, button)").count(), 0);
    await assertAccessible(page);
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    await page.locator("html[data-hydrated] .first-trace").waitFor();
    await assertAccessible(page);
    await assertFitsAPhone(page);
  });

  await t.step("shows examples that send the token without showing it", async () => {
    const examples = await page.locator(".first-trace pre").allTextContents();
    for (const code of examples) assert.match(code, /Bearer.*NODEARTIFACT_TOKEN/);
    assert.ok(!(await page.content()).includes(token));
    const [, url, header, body] = /^curl (\S+) -H "authorization: (.*?)" .* -d '(.*)'$/s
      .exec(examples.at(-1)!)!;
    assert.equal(url, `${server.url}/v1/traces`);
    const authorization = header.replace("$NODEARTIFACT_TOKEN", token);
    const response = await fetch(url, {
      method: "POST",
      headers: { authorization, "content-type": "application/json" },
      body: body.replaceAll("'$(date +%s)'", "1700000000"),
    });
    assert.equal(response.status, 200, await response.text());
    await becomes(() => texts(page, ".trace-link"), ["Hello"]);
  });

  await t.step("signs out with a request that names its origin", async () => {
    const sent = page.waitForRequest("**/sign-out");
    await page.getByRole("button", { name: "Sign out" }).click();
    assert.equal((await (await sent).allHeaders()).origin, server.url);
    await page.waitForURL("**/sign-in");
    await visit("/experiments");
    assert.equal(new URL(page.url()).pathname, "/sign-in");
  });
});
