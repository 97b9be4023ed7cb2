// Imports point one way, with no circles. docs/architecture.md has the layers.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** What each folder may import, beside itself. The first entry that a file is in counts. */
const MAY_IMPORT = {
  "tracing/": ["packaging/version.ts"],
  "testing/": ["tracing/", "model/", "server/files/spans_in_files.ts"],
  "model/text/": [],
  "model/span/": ["model/text/"],
  "model/messages/": ["model/text/", "model/span/"],
  "model/conventions/": ["model/text/", "model/span/", "model/messages/"],
  "model/reading/": ["model/text/", "model/span/", "model/messages/", "model/conventions/"],
  "model/scores/": ["model/text/", "model/span/", "model/conventions/"],
  "model/notes/": ["model/text/", "model/conventions/", "model/scores/"],
  "model/trace/": [
    "model/text/",
    "model/span/",
    "model/messages/",
    "model/conventions/",
    "model/reading/",
    "model/scores/",
    "model/notes/",
  ],
  "model/": [],
  "components/": ["model/", "islands/"],
  "islands/": ["model/", "components/"],
  "server/otlp/": ["model/"],
  "server/store/": ["model/", "server/otlp/", "packaging/version.ts"],
  "server/": ["model/", "packaging/version.ts"],
  "routes/": ["model/", "server/", "components/", "islands/"],
  "cli/": ["model/", "server/", "packaging/", "testing/", "tracing/"],
};

/** The server makes the data of pages, so it may name their types. */
const MAY_IMPORT_TYPES = { "server/": ["components/", "islands/"] };

const files = ["tracing", "testing", "model", "components", "islands", "server", "routes", "cli"]
  .flatMap((
    folder,
  ) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => /\.tsx?$/.test(path) && !/_test\.tsx?$/.test(path))
      .map((path) => `${folder}/${path.replaceAll("\\", "/")}`)
  );

const sourceOf = (file) => readFileSync(join(ROOT, file), "utf8");

const imports = new Map(files.map((file) => {
  const statements = sourceOf(file).matchAll(
    /^(?:import|export) (type )?(?:[^;]*? from )?"(\.[^"]+)";|\bimport\(\s*"(\.[^"]+)"/gm,
  );
  return [
    file,
    Array.from(statements, ([, type, path, dynamic]) => ({
      isType: Boolean(type),
      target: relative(ROOT, join(ROOT, dirname(file), path ?? dynamic)).replaceAll("\\", "/"),
    })),
  ];
}));

Deno.test("each folder imports only from the layers below it", () => {
  assert.ok(imports.get("server/store/store.ts").length > 10);
  const wrong = [...imports].flatMap(([file, targets]) => {
    const folder = Object.keys(MAY_IMPORT).find((folder) => file.startsWith(folder));
    return targets.filter(({ isType, target }) =>
      ![folder, ...MAY_IMPORT[folder], ...isType && MAY_IMPORT_TYPES[folder] || []]
        .some((allowed) => target.startsWith(allowed))
    ).map(({ target }) => `${file} imports ${target}`);
  });
  assert.deepEqual(wrong, []);
});

Deno.test("no file imports itself by way of others, not even for a type", () => {
  const circles = [];
  const done = new Set();
  function visit(path) {
    for (const { target } of imports.get(path.at(-1)) ?? []) {
      if (path.includes(target)) {
        circles.push([...path.slice(path.indexOf(target)), target].join(" > "));
      } else if (!done.has(target)) visit([...path, target]);
    }
    done.add(path.at(-1));
  }
  for (const file of files) if (!done.has(file)) visit([file]);
  assert.deepEqual(circles, []);
});

Deno.test("only the store touches Deno KV", () => {
  const outside = files.filter((file) => !file.startsWith("server/store/"));
  assert.deepEqual(
    outside.filter((file) => /Deno\.(open)?Kv|\.database\.\w+\(/.test(sourceOf(file))),
    [],
  );
});

// The tests below keep the rules that let Fresh mount routes/ and islands/ unchanged.

/** The names of a file's exports, without its types. */
function exportsOf(file) {
  const exported = /^export (?!type |interface )(?:(default)|(?:async )?\w+\*? (\w+)|(.))/gm;
  return Array.from(sourceOf(file).matchAll(exported), (match) => match[1] ?? match[2] ?? match[3]);
}

Deno.test("islands/ holds only islands, because Fresh takes every export there for one", () => {
  const islands = files.filter((file) => file.startsWith("islands/"));
  assert.ok(islands.length > 10);
  for (const file of islands) {
    assert.match(file, /^islands\/\w+\.tsx$/);
    assert.deepEqual(exportsOf(file), ["default"], file);
  }
});

Deno.test("a route exports a handler, and a .tsx route also a page", () => {
  const routes = files.filter((file) => file.startsWith("routes/"));
  assert.ok(routes.length > 50);
  for (const file of routes) {
    const isWrapper = /^routes\/_(app|layout)\.tsx$/.test(file);
    const expected = [!isWrapper && "handler", file.endsWith(".tsx") && "default"];
    assert.deepEqual(exportsOf(file), expected.filter(Boolean), file);
  }
});

Deno.test("pages leave scripts and rendering to the host, and routes do not know of Hono", () => {
  const host = /^server\/http\/(app|guarded_app|render|hydrate|manifest)\./;
  for (const file of files.filter((file) => /^(routes|components|islands)\//.test(file))) {
    assert.doesNotMatch(sourceOf(file), /<script|from "(hono|preact-render-to-string)/, file);
    assert.deepEqual(imports.get(file).filter(({ target }) => host.test(target)), [], file);
  }
});

Deno.test("every page puts its title in the state, because Fresh gives _app no data", () => {
  const pages = files.filter((file) => /^routes\/(?!_app|_layout).*\.tsx$/.test(file));
  assert.ok(pages.length > 10);
  for (const file of pages) assert.match(sourceOf(file), /state\.title = |scopedPage/, file);
});
