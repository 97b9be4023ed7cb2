import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Prose } from "../../../bench/prose.ts";
import { foldCase } from "../../../model/search/fold.ts";
import {
  buildFilter,
  filterTest,
  journalFilterTest,
  THREE_OR_FOUR_LETTERS,
} from "./text_filter.ts";

const filterOf = (text) => buildFilter([new TextEncoder().encode(text)]);
const escapeUnicode = (json) =>
  json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

Deno.test("a filter never misses text that its block holds, however it is cased or escaped", () => {
  const unit = fc.constantFrom(...'abcxyzABU019 éÉßẞσςΣЖжıK注文は😀\n"\\-');
  const text = fc.string({ unit, maxLength: 12 });
  fc.assert(
    fc.property(text, text, text, (before, wanted, after) => {
      const whole = before + wanted + after;
      const json = JSON.stringify(whole);
      for (
        const stored of [whole, json, escapeUnicode(json), JSON.stringify(escapeUnicode(json))]
      ) {
        for (const query of [wanted, wanted.toUpperCase(), wanted.toLowerCase()]) {
          assert.ok(filterTest(query)(filterOf(stored)), `${query} in ${stored}`);
        }
      }
    }),
    { seed: 1, numRuns: 1500 },
  );
});

Deno.test("with runs of three letters, a filter can rule out a word of three", () => {
  const filter = buildFilter(
    [new TextEncoder().encode("Where is my Überweisung?")],
    THREE_OR_FOUR_LETTERS,
  );
  const holds = (word) => filterTest(word, THREE_OR_FOUR_LETTERS)(filter);
  assert.equal(["her", "übe", "ung", "weis", "is"].filter(holds).length, 5);
  const others = [..."abcdefghijklmnopqrstuvwxyz"].map((letter) => `qz${letter}`);
  assert.ok(others.filter(holds).length < others.length / 8);
});

Deno.test("a filter rules out rare words, in Latin and other scripts", () => {
  const filter = filterOf(new Prose(1).text(20_000));
  for (const word of ["xylophone", "zanzibar", "возврат денег", "注文番号を確認"]) {
    assert.equal(filterTest(word)(filter), false, word);
  }
});

Deno.test("a filter misses nothing where repeated text goes on differently", () => {
  const word = fc.string({ unit: fc.constantFrom(..."abcdefghéж注"), minLength: 1, maxLength: 60 });
  fc.assert(
    fc.property(word, fc.array(word, { minLength: 2, maxLength: 4 }), (start, endings) => {
      const texts = endings.map((ending) => start + ending);
      const json = JSON.stringify([...texts, "padding".repeat(4)]);
      for (const stored of [json, JSON.stringify(escapeUnicode(json))]) {
        for (const text of texts) {
          assert.ok(filterTest(text)(filterOf(stored)), `${text} in ${stored}`);
        }
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("a journal's filter from format 1 misses nothing, and still rules words out", () => {
  // What format 1 made of "İSTANBUL Cafe\u0301teria 한국어 возврат".
  const filter = Uint8Array.fromBase64("CRAQAEABgEAAAAAABBAdAAAAgIAAEpAQwQEkAGAIQEA=");
  const mayHold = (word) => journalFilterTest(foldCase(word))(filter);
  assert.deepEqual(
    ["istanbul", "Caféteria", "한국어", "ВОЗВРАТ"].filter((word) => !mayHold(word)),
    [],
  );
  assert.deepEqual(["ankara", "отправка"].filter(mayHold), []);
});
