import { extname } from "node:path";
import { clearTimeout, setTimeout } from "node:timers";
import { Pacer } from "../../../model/span/pacer.ts";
import { ownBuffers } from "../kv/compression.ts";
import { StoreUnavailableError } from "../kv/errors.ts";
import type { PlainBlock } from "../spans/block.ts";
import { type PackResult, runPackJob } from "./pack_job.ts";

// In the built packages the worker is JavaScript, as this file is.
const WORKER = new URL(`./pack_worker${extname(import.meta.url)}`, import.meta.url);
/** For a smaller block, waking the thread and waiting for its answer cost more than they save. */
const SMALL_BYTES = 128 * 1024;
/**
 * The thread takes 20 MB, so it starts only after this much traffic, and ends when traffic pauses.
 */
const BUSY_BYTES = 2 * 1024 * 1024;
const IDLE_MS = 3000;

/**
 * Compresses blocks and builds their filters. Under heavy traffic it does so on a second thread.
 */
export class Packer {
  #worker: Worker | undefined;
  #isReady = false;
  #recentBytes = 0;
  #idleTimer: NodeJS.Timeout | undefined;
  readonly #answers: PromiseWithResolvers<PackResult>[] = [];

  constructor(private readonly options: { mayUseThread: boolean }) {}

  /** How many jobs the thread has yet to answer. */
  get backlog(): number {
    return this.#answers.length;
  }

  /**
   * The block's bytes are gone afterwards.
   *
   * @throws {StoreUnavailableError} if the thread ends while it has the job.
   */
  async pack(job: PlainBlock): Promise<PackResult> {
    const size = job.outline.length + job.text.length;
    if (size < SMALL_BYTES) return runPackJob(job);
    if (this.options.mayUseThread) this.#countTraffic(size);
    // One span may fill dozens of blocks, so on this thread other requests go between them.
    if (!this.#isReady) await new Pacer().rest();
    if (!this.#isReady) return runPackJob(job);

    this.#worker!.postMessage(job, ownBuffers(job.outline, job.text));
    const answer = Promise.withResolvers<PackResult>();
    this.#answers.push(answer);
    return await answer.promise;
  }

  /** Ends the thread. Heavy traffic starts another. */
  endThread(): void {
    this.#stop();
    clearTimeout(this.#idleTimer);
    this.#worker = this.#idleTimer = undefined;
    this.#recentBytes = 0;
  }

  #countTraffic(bytes: number): void {
    (this.#idleTimer ??= setTimeout(() => this.#endIfIdle(), IDLE_MS).unref()).refresh();
    if ((this.#recentBytes += bytes) >= BUSY_BYTES) this.#worker ??= this.#start();
  }

  #endIfIdle(): void {
    if (this.backlog > 0) this.#idleTimer!.refresh();
    else this.endThread();
  }

  #start(): Worker {
    const worker = new Worker(WORKER, { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<PackResult | null>): void => {
      this.#isReady = true;
      if (data !== null) this.#answers.shift()!.resolve(data);
    };
    // Run from a URL, a server that has gone offline cannot fetch the worker.
    worker.onerror = (event): void => {
      event.preventDefault();
      console.error(`Compressing on the main thread, as a second one failed: ${event.message}`);
      this.#stop();
    };
    return worker;
  }

  #stop(): void {
    if (this.#worker) this.#worker.onmessage = null;
    this.#worker?.terminate();
    this.#isReady = false;
    for (const { reject } of this.#answers.splice(0)) {
      reject(new StoreUnavailableError("The thread that compresses spans has ended."));
    }
  }
}
