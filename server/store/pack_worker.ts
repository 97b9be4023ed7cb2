// The thread of a Packer. It says null when it is ready, then answers each block in turn.
import { compress, type Content, type PackedBlock } from "./compression.ts";

export interface Packed {
  block: PackedBlock;
  /** The memory that the content came in, to be used again. */
  room: ArrayBuffer;
}

self.onmessage = ({ data }: MessageEvent<Content>): void => {
  const block = compress(data);
  const room = data.bytes.buffer as ArrayBuffer;
  const transfer = [room, block.bytes.buffer, block.filter.buffer];
  self.postMessage({ block, room } satisfies Packed, { transfer });
};
self.postMessage(null);
