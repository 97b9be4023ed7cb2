import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readPage } from "./library/manual.ts";
import { ROOT } from "./library/support.ts";

const PAGES = readdirSync(`${ROOT}docs`).filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);

const proseOf = (page) => readPage(page).replace(/^ *```.*?^ *```/gms, "");

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)]
    .map(([, title]) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

Deno.test("every link in the manual leads to a file and a heading that exist", () => {
  const broken = [];
  for (const page of ["README.md", "CHANGELOG.md", ...PAGES]) {
    for (const [link, path, anchor] of proseOf(page).matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)) {
      const target = path === "" ? page : join(dirname(page), path);
      const exists = existsSync(ROOT + target) && (!anchor || anchorsOf(target).includes(anchor));
      if (!exists) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});

Deno.test("the README links to every page of the manual", () => {
  const readme = readPage("README.md");
  assert.deepEqual(PAGES.filter((page) => !readme.includes(`](${page})`)), []);
});
