// The thread of a Packer. It posts null when it is ready, and then answers each job in turn.
import { ownBuffers } from "../kv/compression.ts";
import { type PackJob, runPackJob } from "./pack_job.ts";

self.onmessage = ({ data }: MessageEvent<PackJob>): void => {
  const result = runPackJob(data);
  self.postMessage(result, { transfer: ownBuffers(result.packed, result.bits) });
};
self.postMessage(null);
