import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { Traffic } from "../../bench/traffic.ts";
import { decoded, jsonSpan } from "../../tests/support/spans.ts";
import { eventually } from "../../tests/support/wait.ts";
import { packBlock } from "./block.ts";
import { Packer } from "./packer.ts";

const traffic = new Traffic(1);
const huge = jsonSpan(1, 1, { values: { a: randomBytes(2e6).toString("hex") } });
const blocks = [traffic.spans(250), [huge], traffic.spans(40), traffic.spans(200)].map((spans) =>
  decoded(spans)
);
const hexOf = ({ bytes, filter }) => Buffer.concat([bytes, filter]).toString("hex");
const expected = blocks.map((spans) => hexOf(packBlock(spans)));

/** A packer that has handed every block to its thread. */
async function busyPacker() {
  const packer = new Packer({ mayUseThread: true });
  await eventually(async () => {
    const packing = packer.pack(blocks[0]);
    const { backlog } = packer;
    await packing;
    assert.equal(backlog, 1);
  });
  const packing = Promise.all(blocks.map((spans) => packer.pack(spans)));
  assert.equal(packer.backlog, blocks.length);
  return { packer, packing };
}

Deno.test("the second thread packs each block as the first would", async () => {
  const { packer, packing } = await busyPacker();
  assert.deepEqual((await packing).map(hexOf), expected);
  // Now in memory that has held other blocks.
  const again = await Promise.all(blocks.toReversed().map((spans) => packer.pack(spans)));
  assert.deepEqual(again.reverse().map(hexOf), expected);
  packer.rest();
});

Deno.test("blocks are packed even if the thread ends while it has them", async () => {
  const { packer, packing } = await busyPacker();
  packer.rest();
  assert.deepEqual((await packing).map(hexOf), expected);
});
