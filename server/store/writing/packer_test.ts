import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Prose } from "../../../bench/prose.ts";
import { eventually } from "../../../tests/support/wait.ts";
import { BlockBuilder } from "./block_builder.ts";
import { runPackJob } from "./pack_job.ts";
import { Packer } from "./packer.ts";

const jobs = [70_000, 20_000, 12_000].map((words, id) => {
  const builder = new BlockBuilder();
  builder.beginPiece("ab".repeat(16), 1000);
  builder.addText(Buffer.from(new Prose(id).text(words).padEnd(70_000)));
  const block = builder.take();
  return { id, block, filters: [[block.text]] };
});
const hexOf = ({ packed, filters }) => Buffer.concat([packed, ...filters]).toString("hex");
const expected = jobs.map((job) => hexOf(runPackJob(job)));

/** A packer that has handed every job to its thread. */
async function busyPacker() {
  const packer = new Packer({ mayUseThread: true });
  await eventually(async () => {
    const packing = packer.pack(jobs[0]);
    const { backlog } = packer;
    await packing;
    assert.equal(backlog, 1);
  });
  const packing = Promise.all(jobs.map((job) => packer.pack(job)));
  assert.equal(packer.backlog, jobs.length);
  return { packer, packing };
}

Deno.test("the second thread packs each block as the first would", async () => {
  const { packer, packing } = await busyPacker();
  assert.deepEqual((await packing).map(hexOf), expected);
  packer.rest();
});

Deno.test("blocks are packed even if the thread ends while it has them", async () => {
  const { packer, packing } = await busyPacker();
  packer.rest();
  assert.deepEqual((await packing).map(hexOf), expected);
});
