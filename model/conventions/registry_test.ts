import assert from "node:assert/strict";
import { listSamples, readSample } from "../../tests/support/samples.ts";
import { decoded, jsonSpan } from "../../tests/support/spans.ts";
import { readSpan, spanMessages } from "../reading/mod.ts";
import { outlineOf } from "../trace/outline.ts";
import { rulesOf } from "./registry.ts";

const samples = listSamples().spans.flatMap(readSample);

/** A copy of a span with other fields. It has attributes of its own, as another span would. */
function copyOf(span, { layout, ...fields }) {
  const { attributes } = span;
  const own = {
    layout,
    size: attributes.size,
    has: (key) => attributes.has(key),
    get: (key) => attributes.get(key),
    keys: (prefix) => attributes.keys(prefix),
  };
  const changed = { ...fields, attributes: own };
  return new Proxy(span, { get: (span, name) => name in changed ? changed[name] : span[name] });
}

const readingOf = (span) => [readSpan(span), spanMessages(span), outlineOf(span)];

function assertSameWithoutLayout(span, fields = {}) {
  assert.deepEqual(
    readingOf(copyOf(span, { ...fields, layout: span.attributes.layout })),
    readingOf(copyOf(span, fields)),
  );
}

Deno.test("every sample span is read the same with and without its layout", () => {
  assert.ok(samples.filter(({ attributes }) => attributes.layout).length > 500);
  for (const span of samples) assertSameWithoutLayout(span);
});

Deno.test("one layout has the rules of each scope and name that it comes with", () => {
  const identities = new Map(samples.map(({ scope, name }) => [`${scope.name} ${name}`, {
    scope,
    name,
  }]));
  const values = { "gen_ai.request.model": "gpt-4o", "input.value": "Hi" };
  const [span] = decoded([jsonSpan(1, 1, { values })]);
  const { layout } = span.attributes;
  const seen = new Set();
  for (const { scope, name } of identities.values()) {
    for (const fields of [{ scope }, { name }, { scope, name }, {}]) {
      const { conventions } = rulesOf(copyOf(span, { ...fields, layout }));
      assert.deepEqual(conventions, rulesOf(copyOf(span, fields)).conventions);
      assertSameWithoutLayout(span, fields);
      seen.add(conventions);
    }
  }
  assert.ok(seen.size > 10);
});

Deno.test("a layout's rules are kept, until 4096 other names have come", () => {
  const [span] = decoded([jsonSpan(1, 1, { values: { "gen_ai.request.model": "gpt-4o" } })]);
  const rulesFor = (name) => rulesOf(copyOf(span, { name, layout: span.attributes.layout }));
  const first = rulesFor("first");
  assert.equal(rulesFor("first"), first);
  for (let number = 0; number < 2 * 4096; number++) rulesFor(`GET /orders/${number}`);
  assert.notEqual(rulesFor("first"), first);
  assert.deepEqual(rulesFor("first"), first);
});
