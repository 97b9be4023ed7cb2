import { Buffer } from "node:buffer";
import { zstdCompressSync } from "node:zlib";
import { encodeRequest } from "../../server/otlp/encode.ts";

export const ARRIVAL = 1_790_000_123_456;

/** Writes the keys that hold spans in format 1. Each list of spans in `blocks` becomes one block. */
export async function writeFormat1(database: string, blocks) {
  using kv = await Deno.openKv(database);
  await kv.set(["format"], { product: "nodeartifact", version: 1 });
  await kv.set(["head"], { version: blocks.length, lastBlock: blocks.length });
  for (const [at, spans] of blocks.entries()) {
    const plain = encodeRequest(spans);
    const sizes = new Uint8Array(Uint32Array.of(plain.length, plain.length).buffer);
    const packed = Buffer.concat([sizes, zstdCompressSync(plain)]);
    const write = kv.atomic();
    for (let part = 0; part * 65_536 < packed.length; part++) {
      write.set(["block", at + 1, part], packed.subarray(part * 65_536, (part + 1) * 65_536));
    }
    for (const { traceId } of spans) write.set(["trace", Uint8Array.fromHex(traceId)], [[ARRIVAL]]);
    await write.commit();
  }
}
