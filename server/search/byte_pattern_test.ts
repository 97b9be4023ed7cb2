import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { findText } from "../../model/search/hit.ts";
import { foldContent } from "../../model/search/span_text.ts";
import { span } from "../../tests/support/model_spans.ts";
import { buildFilter, filterTest } from "../store/spans/text_filter.ts";
import { bytePattern } from "./byte_pattern.ts";

const characters = fc.constantFrom(
  ..."e\u0301\u0323\u0307\u0340\u0345ệᾳᾴαιЙ한하\u1112\u1161\u11abが\u0958\u0915\u093c\uf900\u8c48\u{2f800}丽",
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

Deno.test("any part of a text is found in any case, however it was composed, escaped and nested", () => {
  const writers = fc.array(fc.constantFrom(...WRITERS), { maxLength: 4 });
  const forms = fc.constantFrom(undefined, "NFC", "NFD");
  const strings = fc.string({ unit: characters, minLength: 1, maxLength: 24, size: "max" });
  fc.assert(
    fc.property(
      strings,
      forms,
      writers,
      fc.nat(24),
      fc.nat(12),
      (string, form, writers, from, length) => {
        const said = `x${form ? string.normalize(form) : string}`;
        const folded = Array.from(foldContent(said));
        const text = foldContent(folded.slice(from % folded.length).slice(0, length + 1).join(""));
        fc.pre(text !== "" && foldContent(said).includes(text));
        const recorded = writers.reduce((value, write) => `{"key":${write(value)}}`, said);
        const bytes = Buffer.from(recorded);
        assert.match(bytes.toString("latin1"), bytePattern(text));
        assert.ok(filterTest(text)(buildFilter([bytes])));
        const { snippet, range } = findText([span("a", { said: recorded })], text)!.hit;
        assert.ok(snippet.slice(...range).isWellFormed());
        assert.ok(foldContent(snippet.slice(...range)).includes(text));
      },
    ),
    { numRuns: 1000 },
  );
});

Deno.test("bytes without the text do not match", () => {
  for (
    const [text, other] of [["refund", "refun d"], ["a.c", "abc"], ["cafe", "cafè"], [
      "한국",
      "항공",
    ], ["退款", "\\u9000\\u8d27"]]
  ) {
    assert.doesNotMatch(Buffer.from(other).toString("latin1"), bytePattern(text));
  }
});
