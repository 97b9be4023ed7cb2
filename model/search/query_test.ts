import assert from "node:assert/strict";
import * as fc from "fast-check";
import { foldCase } from "./fold.ts";
import { FILTERS } from "./filters.ts";
import { BASICS, searchHelp } from "./help.ts";
import { correctSearch, parseQuery, QueryError, readTerms } from "./query.ts";
import { filterTerm } from "./terms.ts";

const read = (q: string) =>
  readTerms(q).map(({ excluded, filter, value }) =>
    `${excluded ? "not " : ""}${filter ? `${filter.name} ` : ""}[${value}]`
  );

Deno.test("a plain term is a closed phrase, or a run of non-spaces without its outer quotes", () => {
  assert.deepEqual(read(' a\t"b \n c"d "" e"f" "g h'), [
    "[a]",
    "[b c]",
    "[d]",
    '[e"f]',
    "[g]",
    "[h]",
  ]);
});

Deno.test("curly quotes close a phrase as straight ones do, and match them", () => {
  assert.deepEqual(read('“a b” -text:„c d“ text:"say “hi” now"'), [
    "[a b]",
    "not text [c d]",
    "text [say “hi” now]",
  ]);
  assert.equal(foldCase("Don’t say “Hi”"), `don't say "hi"`);
});

Deno.test("an operator before a filter is refused, and elsewhere is a word", () => {
  for (const q of ["status:failed OR status:paused", "refund AND tool:x", "NOT error:*"]) {
    assert.throws(() => parseQuery(q, 0), { name: "QueryError", message: /every term/ }, q);
  }
  for (const q of ["NOT FOUND status:failed", 'a "OR" status:failed', "Portland OR 97201"]) {
    assert.equal(parseQuery(q, 0).conditions.length, 3, q);
  }
});

Deno.test("a word with a colon that names no filter is a word", () => {
  const words = [
    "https://example.com/a?b=1",
    "12:30",
    "constructor:x",
    "a<b",
    "status>1",
    "Error:",
  ];
  assert.deepEqual(read(words.join(" ")), words.map((word) => `[${word}]`));
  assert.deepEqual(read('"status:failed" "-x" - --force'), [
    "[status:failed]",
    "[-x]",
    "[-]",
    "[--force]",
  ]);
});

Deno.test("filters take a bare or quoted value, and a minus excludes any term", () => {
  assert.deepEqual(
    read('Status:failed -text:"a b" -"c d" -e tokens>=5 since:2h text:http://x'),
    [
      "status [failed]",
      "not text [a b]",
      "not [c d]",
      "not [e]",
      "tokens [>=5]",
      "after [2h]",
      "text [http://x]",
    ],
  );
});

Deno.test("a long search is read whole or refused, and never cut", () => {
  assert.deepEqual(read(`${"😀".repeat(900)}   abcdef`), [`[${"😀".repeat(900)}]`, "[abcdef]"]);
  assert.equal(read(`${"a".repeat(300)} -status:completed`)[1], "not status [completed]");
  assert.throws(() => readTerms("a".repeat(2001)), /may have 2000 characters/);
});

Deno.test("a misspelt filter is corrected, and refused where it is plain or would match everything", () => {
  const meant = {
    "refund staus:failed": "refund status:failed",
    "Stauts:failed modle:gpt": "status:failed model:gpt",
    'tools:run_sql txt:"out of stock"': 'tool:run_sql text:"out of stock"',
    "duraton>2s exp:base": "duration>2s experiment:base",
  };
  for (const [q, right] of Object.entries(meant)) assert.equal(correctSearch(q)?.q, right);
  for (const q of ["status:failed", '"staus:failed"', "staus", "staus>1", "test://x", "id:4"]) {
    assert.equal(correctSearch(q), undefined, q);
  }
  for (const q of ["staus:failed", "duraton>2s", "befor:2h", "-modle:gpt"]) {
    assert.throws(() => parseQuery(q, 0), { name: "QueryError", message: /Did you mean/ }, q);
  }
  const words = '-"staus:completed" modle:gpt host:5432 stats:page';
  assert.equal(parseQuery(words, 0).conditions.length, 4);
});

Deno.test("a bad value is refused with what the filter takes", () => {
  const refused = {
    "status:fialed": /takes completed, failed, running, paused or stopped, not "fialed"/,
    "status:failed,": /takes completed/,
    "-status: completed": /needs a value/,
    "-Status: completed": /needs a value/,
    'text:""': /needs a value/,
    "service:=": /needs a value/,
    'text:"open': /quote .* is not closed/,
    "duration:>5": /with a unit/,
    "duration:2s": /comparison or range/,
    "tokens:5..1": /comparison or range/,
    "tokens:>": /comparison or range/,
    "cost:<free": /US dollars/,
    "after:2026-02-30": /takes a date/,
    "before:yesterday": /takes a date/,
    "before:2026": /takes a date/,
    "before:0": /takes a date/,
  };
  for (const [q, message] of Object.entries(refused)) {
    assert.throws(() => parseQuery(q, 0), { name: "QueryError", message }, q);
  }
});

Deno.test("every example in the help is a valid search", () => {
  for (const { example } of [...BASICS, ...FILTERS]) {
    const { conditions, texts } = parseQuery(example, 0);
    assert.ok(conditions.length + texts.length > 0, example);
    assert.ok(searchHelp().includes(example));
  }
});

const pieces = fc.constantFrom(
  ...' "-:=<>*.\\\n1aß“”'.split(""),
  "text",
  "cost",
  "after",
  "2026-01-15",
);
const typed = fc.string({ unit: pieces });

Deno.test("any value can be written as a term and read back", () => {
  fc.assert(fc.property(typed, (value) => {
    assert.deepEqual(read(`${filterTerm("batch", value)} x`), [`batch [${value}]`, "[x]"]);
  }));
});

Deno.test("whatever is typed is understood or refused", () => {
  fc.assert(
    fc.property(typed, (q) => {
      try {
        parseQuery(q, 0);
      } catch (error) {
        assert.ok(error instanceof QueryError, String(error));
      }
    }),
    { numRuns: 2000 },
  );
});

Deno.test("case is folded as Unicode folds it, and the Turkish i's are one letter", () => {
  assert.equal(
    foldCase("STRAẞE Straße ΟΔΟΣ οδος ﬁ K 𐐀 DİYARBAKIR Diyarbakır"),
    "strasse strasse οδοσ οδοσ fi k 𐐨 diyarbakir diyarbakir",
  );
});

Deno.test("accents match however they are composed, and still count", () => {
  for (const word of ["Café", "Việt", "İzmir", "한국어", "がっこう", "ᾄδω", "Йод"]) {
    assert.equal(foldCase(word.normalize("NFD")), foldCase(word.toUpperCase().normalize("NFC")));
  }
  for (const [text, word] of [["café", "cafe"], ["한", "하"], ["が", "か"]]) {
    assert.ok(!foldCase(text.normalize("NFD")).includes(foldCase(word)), word);
  }
});

Deno.test("a common character folds alike with and without a rarer one in its text", () => {
  const differing = [];
  for (let code = 0; code < 0x20000; code++) {
    const text = `A${String.fromCodePoint(code)}`;
    if (`${foldCase(text)} ss` !== foldCase(`${text} ß`)) differing.push(code.toString(16));
  }
  assert.deepEqual(differing, []);
});
