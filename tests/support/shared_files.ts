import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import type { SharedFile } from "../../model/share/contents.ts";
import { unpack } from "../../model/share/packing.ts";
import { stringifyJson } from "../../model/text/json.ts";
import { openBrowser } from "./browser.ts";
import { JSON_TYPE, tempFolder } from "./server.ts";

export async function shared(url: string, request: object): Promise<SharedFile> {
  const init = { method: "POST", headers: JSON_TYPE, body: JSON.stringify(request) };
  const response = await fetch(`${url}/api/v1/share`, init);
  const text = await response.text();
  assert.equal(response.status, 200, text);
  return JSON.parse(text);
}

/** All the text in a file but the viewer's code: its markup, its pieces, and those put together. */
export function textOfFile(html: string): string {
  const [marked, data] = /nodeartifact-data:1:([\w-]+):end/.exec(html)!;
  const [pieces, ...rest] = gunzipSync(Buffer.from(data, "base64url")).toString().split("\n");
  const parsed = JSON.parse(pieces);
  const markup = html.replace(marked, "").replace(/(<script type="text\/plain"[^>]*>)[^<]*/g, "$1");
  return [markup, pieces, ...rest.map((line) => stringifyJson(unpack(JSON.parse(line), parsed)))]
    .join("\n");
}

/** A Chromium that is offline, and fails the test on any request but that for a file it opened. */
export async function openOffline(options = {}) {
  const folder = tempFolder();
  const browser = await openBrowser(pathToFileURL(folder.path).href, { offline: true, ...options });
  await browser.context.route(/^(?!file:)/, (route) => route.abort());
  browser.context.on("request", (request) => {
    if (!request.isNavigationRequest() && !/^(?:data|blob):/.test(request.url())) {
      browser.problems.push(`asked ${request.url()}`);
    }
  });
  let count = 0;
  return {
    ...browser,
    async open(html: string, fragment = "") {
      const path = `${folder.path}/${++count}.html`;
      Deno.writeTextFileSync(path, html);
      await browser.visit(pathToFileURL(path).href + fragment);
    },
    async [Symbol.asyncDispose]() {
      using _ = folder;
      await browser[Symbol.asyncDispose]();
    },
  };
}

/** Does what leads to another page of a file, and waits until that is drawn. */
export async function turnPage(page: Page, action: () => Promise<unknown>) {
  await page.evaluate(() => delete document.documentElement.dataset.hydrated);
  await action();
  await page.waitForSelector("html[data-hydrated]", { state: "attached" });
}
