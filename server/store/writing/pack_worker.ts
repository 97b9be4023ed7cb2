// The thread of a Packer. It says null when it is ready, then answers each job in turn.
import { free } from "../kv/compression.ts";
import { type PackJob, runPackJob } from "./pack_job.ts";

self.onmessage = ({ data }: MessageEvent<PackJob>): void => {
  const result = runPackJob(data);
  self.postMessage(result);
  [result.packed, data.block.stubs, data.block.text, ...data.filters.flat()].forEach(free);
};
self.postMessage(null);
