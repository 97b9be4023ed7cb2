// The thread of a Packer. It posts null when it is ready, and then answers each job in turn.
import { ownBuffers } from "../kv/compression.ts";
import type { PlainBlock } from "../spans/block.ts";
import { runPackJob } from "./pack_job.ts";

self.onmessage = ({ data }: MessageEvent<PlainBlock>): void => {
  const result = runPackJob(data);
  self.postMessage(result, { transfer: ownBuffers(result.packed, result.bits) });
};
self.postMessage(null);
