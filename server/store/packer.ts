import { extname } from "node:path";
import { clearTimeout, setTimeout } from "node:timers";
import { encodedSize } from "../otlp/encode.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { encodeBlock, packBlock, ROOM_BYTES } from "./block.ts";
import type { PackedBlock } from "./compression.ts";
import type { Packed } from "./pack_worker.ts";

// The built packages hold it as JavaScript.
const WORKER = new URL(`./pack_worker${extname(import.meta.url)}`, import.meta.url);
/** Less than this is compressed sooner than it is handed over. */
const SMALL_BYTES = 64 * 1024;
/** A thread takes 20 MB, so it runs only from this much traffic until the next lull. */
const BUSY_BYTES = 2 * 1024 * 1024;
const LULL_MS = 3000;

/** Packs blocks, under heavy traffic on a second thread, as that is a third of ingest's work. */
export class Packer {
  #worker: Worker | undefined;
  #isReady = false;
  #recentBytes = 0;
  #lull: NodeJS.Timeout | undefined;
  readonly #rooms: ArrayBuffer[] = [];
  readonly #answers: PromiseWithResolvers<PackedBlock>[] = [];

  constructor(private readonly options: { mayUseThread: boolean }) {}

  /** How many blocks the thread has yet to answer. */
  get backlog(): number {
    return this.#answers.length;
  }

  async pack(spans: readonly EncodedSpan[]): Promise<PackedBlock> {
    const size = encodedSize(spans);
    if (size < SMALL_BYTES || !this.options.mayUseThread) return packBlock(spans);
    (this.#lull ??= setTimeout(() => this.rest(), LULL_MS).unref()).refresh();
    if ((this.#recentBytes += size) >= BUSY_BYTES) this.#worker ??= this.#start();
    if (!this.#isReady) return packBlock(spans);

    const content = encodeBlock(spans, this.#rooms.pop() ?? new ArrayBuffer(ROOM_BYTES));
    this.#worker!.postMessage(content, [content.bytes.buffer]);
    const answer = Promise.withResolvers<PackedBlock>();
    this.#answers.push(answer);
    return await answer.promise.catch(() => packBlock(spans));
  }

  /** Ends the thread. What it had not finished is packed here. */
  rest(): void {
    this.#stop();
    clearTimeout(this.#lull);
    this.#worker = this.#lull = undefined;
    this.#recentBytes = 0;
  }

  #start(): Worker {
    const worker = new Worker(WORKER, { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Packed | null>): void => {
      this.#isReady = true;
      if (data === null) return;
      if (data.room.byteLength === ROOM_BYTES) this.#rooms.push(data.room);
      this.#answers.shift()!.resolve(data.block);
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
    this.#rooms.length = 0;
    for (const answer of this.#answers.splice(0)) answer.reject();
  }
}
