import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Prose } from "../../../bench/prose.ts";
import { History } from "./history.ts";
import { ValueEncoder } from "./value_encoder.ts";

const escape = (text) =>
  text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** In each, a space begins with the same bytes as a letter, so a match can end inside it. */
const ALPHABETS = {
  English: [..."etaoinshr  \n", "\\n", '\\"', "\\\\"],
  French: [..."etaoin«»°§ \u00a0\u202f\u2026"],
  Japanese: [..."あいうえおかきくけこ。\u3000"],
};

for (const [name, alphabet] of Object.entries(ALPHABETS)) {
  for (const write of [String, escape]) {
    const form = write === escape ? "escaped" : "as UTF-8";
    Deno.test(`each extent has the value's own bytes, overlap and all: ${name}, ${form}`, () => {
      const prose = new Prose(1);
      const text = (length) => write(Array.from({ length }, () => prose.pick(alphabet)).join(""));
      const passages = Array.from({ length: 200 }, () => text(prose.int(20, 900)));
      const separator = text(80);
      const texts = [];
      const encoder = new ValueEncoder(new History(), (bytes) => {
        const ref = texts.push(Buffer.from(bytes)) - 1;
        return { owner: { ref, traceId: "1", loans: 0 }, offset: 0 };
      });
      for (let turn = 0; turn < 3000; turn++) {
        passages[prose.int(0, passages.length - 1)] = text(prose.int(20, 900));
        const some = Array.from({ length: prose.int(1, 6) }, () => prose.pick(passages));
        const value = Buffer.from(some.join(separator));
        const whole = [{ to: value.length, length: value.length }];
        let at = 0;
        for (const { ref, offset, length, overlap } of encoder.encode("1", value, whole, false)) {
          const own = value.subarray(at -= overlap, at += length);
          assert.ok(offset >= 0 && texts[ref].subarray(offset, offset + length).equals(own));
        }
        assert.equal(at, value.length);
      }
    });
  }
}
