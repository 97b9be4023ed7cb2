import { Buffer } from "node:buffer";
import { type Finding, findText } from "../../model/search/hit.ts";
import type { EncodedSpan } from "../otlp/encoded_span.ts";
import { freeBlock, type PlainBlock, readParts, spansOf, unpackBlock } from "../store/block.ts";
import type { Store } from "../store/store.ts";
import { bytePattern } from "./byte_pattern.ts";

function asLatin1({ buffer, byteOffset, length }: Uint8Array): string {
  return Buffer.from(buffer, byteOffset, length).toString("latin1");
}

/** Looks for folded texts in blocks. Most blocks are passed over without being decoded. */
export class BlockSearch {
  readonly #patterns: RegExp[];

  constructor(private readonly texts: readonly string[]) {
    this.#patterns = texts.map(bytePattern);
  }

  /** For each text, where it first appears in each trace of the block that has it. */
  async search(store: Store, id: number): Promise<Map<string, Finding>[]> {
    // Not through the store's cache, which a long search would only churn.
    const parts = await readParts(store.database, id);
    if (parts.length === 0) return [];
    const block = unpackBlock(parts);
    const findings = this.#find(block);
    freeBlock(block);
    return findings;
  }

  #find(block: PlainBlock): Map<string, Finding>[] {
    const parts = [block.finished, block.open].map(asLatin1);
    let traces: Map<string, EncodedSpan[]> | undefined;
    return this.#patterns.map((pattern, index) => {
      const findings = new Map<string, Finding>();
      if (!parts.some((part) => part.search(pattern) >= 0)) return findings;
      traces ??= Map.groupBy(spansOf(block, () => true), (span) => span.traceId);
      for (const [traceId, spans] of traces) {
        const likely = spans.filter((span) => asLatin1(span.bytes).search(pattern) >= 0);
        const finding = findText(likely, this.texts[index]);
        if (finding) findings.set(traceId, finding);
      }
      return findings;
    });
  }
}
