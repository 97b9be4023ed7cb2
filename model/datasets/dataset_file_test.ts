import * as fc from "fast-check";
import iconv from "iconv-lite";
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { DatasetFile } from "./dataset_file.ts";

const open = (name, content) => new DatasetFile(name, Buffer.from(content));
const CASES = [
  {
    id: "007",
    input: 'Where is my "café" order, and what’s the price?',
    expected: "It has shipped.\nThank you",
  },
  { id: "2", input: "How much is it?", expected: "1,50" },
];
const csv = (by) =>
  `id${by}input${by}expected\n007${by}"Where is my ""café"" order, and what’s the price?"${by}"It has shipped.\nThank you"\n2${by}How much is it?${by}"1,50"\n`;
const LINES = CASES.map((item) => JSON.stringify(item)).join("\n");

Deno.test("a dataset gives the same cases however it was saved", () => {
  const files = {
    "plain.csv": csv(","),
    "excel.csv": `\ufeffsep=;\r\n${csv(";")};;\r\n\r\n`,
    "windows.csv": iconv.encode(csv(","), "windows-1252"),
    "unicode.txt": iconv.encode(csv("\t"), "utf-16le", { addBOM: true }),
    "titled.csv": `Support cases, March\n\n${
      csv(", ").replace("id, input, expected", "ID, Question, Expected Output")
    }`,
    "plain.jsonl": LINES,
    "windows.jsonl": `\ufeff${LINES.replace("\n", "\r\n\r\n")}\r\n`,
    "powershell.jsonl": iconv.encode(LINES, "utf-16le", { addBOM: true }),
    "pasted.jsonl": `\`\`\`jsonl\n${LINES}\n\`\`\`\n`,
    "pasted.csv": `\`\`\`csv\n${csv(",")}\`\`\`\n`,
    "list.json": JSON.stringify(CASES, null, 2),
  };
  for (const [name, content] of Object.entries(files)) {
    assert.deepEqual(open(name, content).cases, CASES, name);
    const more = { id: "3", input: { messages: ["天気は?"] }, expected: "=1+1" };
    const { text, added } = open(name, content).add([CASES[0], more, { ...more, id: "4" }]);
    assert.deepEqual([added, open(name, text).cases], [[more], [...CASES, more]], name);
  }
});

Deno.test("a dataset that cannot be read is refused with the line and the cause", () => {
  for (
    const [name, content, cause] of [
      ["a.csv", "text,label\nHi,1", /no header with a column "input". It begins: text,label/],
      ["a.csv", "input,expected\nHi,1\nHello, you,2", /line 3 has 3 cells under a header of 2/],
      ["a.csv", 'input,expected\n"Hi,1\nHello,2', /quote at line 3/],
      ["a.csv", "id,input,expected\n1,Hi,1\nTotal,,", /line 3 has neither/],
      ["a.csv", "input,expected\n,1\n,2", /column of inputs is empty/],
      ["a.csv", "input,input\n1,2", /two columns are named "input"/],
      ["a.jsonl", `${LINES}\n{"input": "cut`, /a.jsonl: line 3 is not JSON/],
      ["a.jsonl", `${LINES}\n{"text": 1}`, /line 3 has no "input", only \["text"\]/],
      ["a.xlsx", "PK\x03\x04\0\0", /it is not text/],
    ]
  ) assert.throws(() => open(name, content), cause);
  assert.throws(
    () => open("a.csv", "input\nHi").add([{ input: 1, expected: 2 }]),
    /no column "expected"/,
  );
});

Deno.test("any text comes back from a CSV file, and none is a formula there", async () => {
  const text = fc.string({ unit: fc.constantFrom(...`a1 ,;|\t\n\r"'=+-@é`), minLength: 1 });
  await fc.assert(
    fc.property(text, text, (input, expected) => {
      const item = { id: "a", input, expected, traceId: "b" };
      const saved = open("new.csv", "").add([item]).text;
      assert.deepEqual(open("new.csv", saved).cases, [item]);
      assert.doesNotMatch(saved, /^.*\na,"?[=@]/);
    }),
    { numRuns: 500 },
  );
});
