import { LRUCache } from "lru-cache";
import {
  INPUT_PREFIX,
  OUTPUT_PREFIX,
  SPAN_KIND,
} from "../../../model/conventions/open_inference.ts";
import {
  type CallMessages,
  collectHashes,
  messageAttributes,
} from "../../../model/journal/journal_messages.ts";
import type { Span } from "../../../model/span/span.ts";
import { sessionOfSpan } from "../../../model/trace/outline.ts";
import type { Database } from "../kv/database.ts";
import type { Attachment, AttachmentSource } from "./attachment.ts";
import { type Entry, readFrame, unpack } from "./journal_entry.ts";
import { ANY_BLOCK, journalAddresses, journalKeys } from "./journal_keys.ts";

const CACHED_BYTES = 4 * 1024 * 1024;
/** The part of an attribute's name that says which message it is of. */
const MESSAGE = /^llm\.(?:in|out)put_messages\.\d+\./;

/** Gives a model call the messages that NOOA's journal has for it. */
export class JournalSource implements AttachmentSource {
  readonly prefixes: readonly string[] = [INPUT_PREFIX, OUTPUT_PREFIX];
  /** Each call names the blocks of the calls before it. A block's text never changes. */
  readonly #blocks = new LRUCache<string, string>({
    maxSize: CACHED_BYTES,
    sizeCalculation: (text, key) => 2 * (text.length + key.length),
  });

  constructor(private readonly database: Database) {}

  mayAttach(span: Span): boolean {
    return span.attributes.get(SPAN_KIND) === "LLM" && sessionOfSpan(span) !== undefined;
  }

  groupOf(key: string): string | undefined {
    return MESSAGE.exec(key)?.[0];
  }

  nameOf(span: Span): string[] {
    return [sessionOfSpan(span)!, span.spanId];
  }

  async read([session, spanId]: readonly string[]): Promise<Attachment> {
    const keys = journalKeys(session);
    const [json] = await this.#readTexts([[...keys.calls, spanId]]);
    const call: CallMessages = json === undefined ? { input: [], output: [] } : JSON.parse(json);
    const hashes = new Set<string>();
    collectHashes(call, hashes);
    const nameOf = (hash: string): string => `${keys.all[1] as string} ${hash}`;
    const blocks = new Map(Array.from(hashes, (hash) => [hash, this.#blocks.get(nameOf(hash))]));
    const unread = [...hashes].filter((hash) => blocks.get(hash) === undefined);
    const texts = await this.#readTexts(unread.map((hash) => [...keys.blocks, hash]));
    unread.forEach((hash, index) => {
      blocks.set(hash, texts[index]);
      this.#blocks.set(nameOf(hash), texts[index]);
    });
    const parts = texts.includes(undefined) ? [spanId, ANY_BLOCK] : [spanId];
    return {
      attributes: messageAttributes(call, blocks),
      addresses: journalAddresses(session, parts),
    };
  }

  async #readTexts(keys: readonly Deno.KvKey[]): Promise<(string | undefined)[]> {
    const texts: (string | undefined)[] = [];
    for (const { key, value } of await this.database.getMany<Entry>(keys)) {
      const frame = value && await readFrame(this.database, key, value);
      texts.push(frame ? unpack(frame) : undefined);
    }
    return texts;
  }
}
