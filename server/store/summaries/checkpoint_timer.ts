// Decides when a process writes a checkpoint. Among several processes, the one that wrote the last
// checkpoint writes the next one too. If all of them did, each would summarise what the others had
// stored, and several would be slower than one.
import { clearTimeout, setTimeout } from "node:timers";
import { setTimeout as delay } from "node:timers/promises";
import type { Database } from "../kv/database.ts";
import { type HeadEntry, readHead } from "./checkpoint.ts";
import type { OutlineCache } from "./outline_cache.ts";

/**
 * A checkpoint comes this long after a change, or at once when this many commits or traces are
 * waiting.
 */
const DELAY_MS = 2000;
const DUE_COMMITS = 768, DUE_TRACES = 1024;
/** Writers wait for a checkpoint that is this far behind, so that memory stays bounded. */
const MAX_WAITING_TRACES = 8 * DUE_TRACES;
/**
 * While a checkpoint is late with other processes' spans, this process's own senders wait for it up
 * to this long. That leaves it the processor, and shifts the traffic to the others.
 */
const YIELD_MS = 1000;
/** A process takes over once no other has written the catalog for this long. */
const TAKE_OVER_MS = 10_000;

export interface Checkpoints {
  /** The head as this process has last read or written the whole catalog. */
  known(): HeadEntry | undefined;
  /** Advances the head, so that others leave the work to this process. False if one was first. */
  claim(): Promise<boolean>;
  /** False if another process got in first. */
  write(): Promise<boolean>;
}

export class CheckpointTimer {
  #timer: NodeJS.Timeout | undefined;
  #running: Promise<void> | undefined;
  #commitsWaiting = 0;
  #othersHead: string | null = null;
  #leftToOthersUntil = 0;
  #hasClaimed = false;
  #startedAt = 0;
  #isClosed = false;

  constructor(
    private readonly database: Database,
    private readonly outlines: OutlineCache,
    private readonly checkpoints: Checkpoints,
  ) {}

  get isPending(): boolean {
    return Boolean(this.#timer ?? this.#running);
  }

  get isLeftToOthers(): boolean {
    return performance.now() < this.#leftToOthersUntil;
  }

  countCommit(): void {
    this.#commitsWaiting++;
    this.schedule();
  }

  sawOtherWriter({ versionstamp }: HeadEntry): void {
    if (versionstamp === this.#othersHead) return;
    this.#othersHead = versionstamp;
    this.#leftToOthersUntil = performance.now() + TAKE_OVER_MS;
  }

  whenNotBehind(isSummarizingForOthers: boolean): Promise<void> | undefined {
    if (!this.#running || this.outlines.heldCount > MAX_WAITING_TRACES) return this.#running;
    if (!isSummarizingForOthers || performance.now() - this.#startedAt < DELAY_MS) return;
    return Promise.race([this.#running, delay(YIELD_MS, undefined, { ref: false })]);
  }

  schedule(): void {
    if (this.#isClosed || this.#running) return;
    if (this.#commitsWaiting >= DUE_COMMITS || this.outlines.heldCount >= DUE_TRACES) this.#start();
    else this.#timer ??= setTimeout(() => this.#start(), DELAY_MS).unref();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  #start(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#commitsWaiting = 0;
    this.#startedAt = performance.now();
    this.#running = this.#writeOrLeave().then(
      (isWritten) => {
        this.#running = undefined;
        if (!isWritten || this.#commitsWaiting > 0) this.schedule();
      },
      // Nothing is lost: the log still has it all, and the next change or read tries again.
      () => void (this.#running = undefined),
    );
  }

  async #writeOrLeave(): Promise<boolean> {
    const { releases } = this.outlines;
    const before = this.checkpoints.known()?.versionstamp;
    const { head } = await readHead(this.database);
    // A deletion in this process may have moved the head meanwhile.
    const known = [before, this.checkpoints.known()?.versionstamp];
    if (before !== undefined && !known.includes(head.versionstamp)) this.sawOtherWriter(head);
    // Without a claim, instances that start together would all summarise everything and race to
    // write it. A takeover makes no claim, because that would abort a checkpoint that is only slow.
    const mayWrite = this.#othersHead === null
      ? this.#hasClaimed ||= await this.checkpoints.claim()
      : !this.isLeftToOthers;
    if (mayWrite) return await this.checkpoints.write();
    // The outlines are released without a checkpoint. A span that is sent again may then be stored
    // twice, which readers allow for.
    this.outlines.settle(releases);
    return false;
  }
}
