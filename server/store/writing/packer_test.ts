import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Prose } from "../../../bench/prose.ts";
import { eventually } from "../../../tests/support/wait.ts";
import { StoreUnavailableError } from "../kv/errors.ts";
import { BlockBuilder } from "./block_builder.ts";
import { runPackJob } from "./pack_job.ts";
import { Packer } from "./packer.ts";

const texts = [70_000, 40_000, 25_000].map((words, id) => Buffer.from(new Prose(id).text(words)));
/** Packing uses a job up, so each use needs a new one. */
function jobOf(id) {
  const builder = new BlockBuilder();
  builder.beginPiece("ab".repeat(16), 1000);
  builder.addText(texts[id]);
  return builder.take().plain;
}
const hexOf = ({ packed, bits }) => Buffer.concat([packed, bits]).toString("hex");
const expected = texts.map((_, id) => hexOf(runPackJob(jobOf(id))));

/** A packer that has handed every job to its thread. */
async function busyPacker() {
  const packer = new Packer({ mayUseThread: true });
  await eventually(async () => {
    const packing = packer.pack(jobOf(0));
    const { backlog } = packer;
    await packing;
    assert.equal(backlog, 1);
  });
  const packing = Promise.all(texts.map((_, id) => packer.pack(jobOf(id))));
  assert.equal(packer.backlog, texts.length);
  return { packer, packing };
}

Deno.test("the second thread packs each block as the first would", async () => {
  const { packer, packing } = await busyPacker();
  assert.deepEqual((await packing).map(hexOf), expected);
  packer.endThread();
});

Deno.test("if the thread ends while it has blocks, their senders are told to try again", async () => {
  const { packer, packing } = await busyPacker();
  packer.endThread();
  await assert.rejects(packing, StoreUnavailableError);
  assert.equal(hexOf(await packer.pack(jobOf(0))), expected[0]);
  packer.endThread();
});

Deno.test("without a second thread, other work goes between large blocks", async () => {
  const packer = new Packer({ mayUseThread: false });
  const packed = [];
  const ids = [0, 1, 2, 0, 1, 2];
  const packing = ids.map(async (id) => packed.push(hexOf(await packer.pack(jobOf(id)))));
  await packing[0];
  assert.ok(packed.length < ids.length);
  await Promise.all(packing);
  assert.deepEqual(packed, ids.map((id) => expected[id]));
});
