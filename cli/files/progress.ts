import { describeBytes } from "../../model/files/import_upload.ts";

const REDRAW_MS = 100;
const BAR_CELLS = 20;

/** One line on a terminal that says how far a transfer is. Elsewhere it prints nothing. */
export class Progress implements Disposable {
  bytes = 0;
  readonly #isShown = Deno.stderr.isTerminal();
  #drawnAt = performance.now();
  #isDrawn = false;

  constructor(private readonly verb: string, private readonly total: number | null) {}

  /** Counts chunks as they pass. */
  async *count<T extends Uint8Array>(chunks: AsyncIterable<T>): AsyncGenerator<T> {
    for await (const chunk of chunks) {
      this.bytes += chunk.length;
      if (this.#isShown && performance.now() - this.#drawnAt >= REDRAW_MS) this.#draw();
      yield chunk;
    }
  }

  /** Erases the line, so that other output can be printed. */
  clear(): void {
    if (this.#isDrawn) this.#write("");
    this.#isDrawn = false;
  }

  [Symbol.dispose](): void {
    this.clear();
  }

  #draw(): void {
    const share = Math.min(1, this.bytes / (this.total ?? Infinity));
    const cells = "█".repeat(Math.round(share * BAR_CELLS)).padEnd(BAR_CELLS, "░");
    const bar = this.total === null ? "" : `${cells} ${Math.floor(share * 100)}%  `;
    this.#write(`${this.verb} ${bar}${describeBytes(this.bytes, this.total)}`);
    this.#drawnAt = performance.now();
    this.#isDrawn = true;
  }

  #write(text: string): void {
    Deno.stderr.writeSync(new TextEncoder().encode(`\r${text}\x1b[K`));
  }
}
