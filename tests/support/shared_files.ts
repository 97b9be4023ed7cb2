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

/** All the text in a shared file except the viewer's code: its markup and data, packed and unpacked. */
export function textOfFile(html: string): string {
  const [marked, data] = /nodeartifact-data:1:([\w-]+):end/.exec(html)!;
  const [pieces, ...rest] = gunzipSync(Buffer.from(data, "base64url")).toString().split("\n");
  const parsed = JSON.parse(pieces);
  const markup = html.replace(marked, "").replace(/(<script type="text\/plain"[^>]*>)[^<]*/g, "$1");
  return [markup, pieces, ...rest.map((line) => stringifyJson(unpack(JSON.parse(line), parsed)))]
    .join("\n");
}

/** Opens an offline Chromium. The test fails if a page requests anything but its own file. */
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

/** Runs an action that navigates within a shared file, and waits until the new page is hydrated. */
export async function turnPage(page: Page, action: () => Promise<unknown>) {
  await page.evaluate(() => delete document.documentElement.dataset.hydrated);
  await action();
  await page.waitForSelector("html[data-hydrated]", { state: "attached" });
}
