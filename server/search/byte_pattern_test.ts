import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { findText } from "../../model/search/hit.ts";
import { foldContent } from "../../model/search/span_text.ts";
import { span } from "../../tests/support/model_spans.ts";
import { buildFilter, filterTest } from "../store/spans/text_filter.ts";
import { bytePattern } from "./byte_pattern.ts";

const characters = fc.constantFrom(
  ..."abfiksSKßẞﬃſKİıΣςσΐéЖ退款😀𐐀𐐨 \n\t\u00a0\u3000\"“”’'/\\<.(1",
);

/** JSON as JavaScript, Python, PHP and .NET write it, and with every character escaped. */
const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
const WRITERS: ((text: string) => string)[] = [
  JSON.stringify,
  (text) => JSON.stringify(text).replace(/[^ -~]/g, escape),
  (text) => JSON.stringify(text).replaceAll("/", "\\/"),
  (text) =>
    JSON.stringify(text).replace(
      /[^ -~]|</g,
      (unit) => escape(unit).replace(/[a-f]/g, (digit) => digit.toUpperCase()),
    ),
];

Deno.test("any part of a text is found in any case, however it was escaped and nested", () => {
  const part = fc.string({ unit: characters, maxLength: 8 });
  const writers = fc.array(fc.constantFrom(...WRITERS), { maxLength: 4 });
  fc.assert(
    fc.property(part, part, part, writers, fc.boolean(), (before, words, after, writers, upper) => {
      const text = foldContent(upper ? words.replace(/[^ı]/gu, (c) => c.toUpperCase()) : words);
      fc.pre(text !== "");
      const said = `x${before}${words}${after}`;
      const recorded = writers.reduce((value, write) => `{"key":${write(value)}}`, said);
      const bytes = Buffer.from(recorded);
      assert.match(bytes.toString("latin1"), bytePattern(text));
      assert.ok(filterTest(text)(buildFilter(bytes)));
      const { snippet, range } = findText([span("a", { said: recorded })], text)!.hit;
      assert.ok(snippet.slice(...range).isWellFormed());
      assert.ok(foldContent(snippet.slice(...range)).includes(text));
    }),
    { numRuns: 500 },
  );
});

Deno.test("bytes without the text do not match", () => {
  for (const [text, other] of [["refund", "refun d"], ["a.c", "abc"], ["退款", "\\u9000\\u8d27"]]) {
    assert.doesNotMatch(other, bytePattern(text));
  }
});
