import { detect } from "chardet";
import iconv from "iconv-lite";
import { Buffer, isUtf8 } from "node:buffer";
import { type Case, DatasetError, newCases } from "./case.ts";
import { readCsv, withCsv } from "./csv.ts";
import { readJsonLines, withJsonLines } from "./json_lines.ts";

const BYTE_ORDER_MARK = "\ufeff";

/** A dataset as a file holds it. */
export class DatasetFile {
  readonly cases: Case[];
  readonly #text: string;
  readonly #isCsv: boolean;
  /** Excel takes a file for UTF-8 only if it starts with the mark. */
  readonly #needsMark: boolean;

  /** @throws {DatasetError} */
  constructor(private readonly name: string, bytes: Uint8Array) {
    const buffer = Buffer.from(bytes);
    const text = this.#text = this.#namingFile("read", () => toText(buffer));
    this.#isCsv = isCsv(name, text);
    this.#needsMark = this.#isCsv && (!isUtf8(buffer) || text === "" || buffer[0] === 0xef);
    this.cases = this.#namingFile("read", () => (this.#isCsv ? readCsv : readJsonLines)(text));
  }

  /**
   * The file's new text, to be saved as UTF-8, and those of the cases that it did not have.
   *
   * @throws {DatasetError}
   */
  add<T extends Case>(offered: readonly T[]): { text: string; added: T[] } {
    const added = newCases(this.cases, offered);
    const text = this.#namingFile(
      "add to",
      () => (this.#isCsv ? withCsv : withJsonLines)(this.#text, added),
    );
    return { text: (this.#needsMark ? BYTE_ORDER_MARK : "") + text, added };
  }

  #namingFile<T>(action: string, work: () => T): T {
    try {
      return work();
    } catch (cause) {
      if (!(cause instanceof DatasetError)) throw cause;
      throw new DatasetError(`Cannot ${action} the dataset ${this.name}: ${cause.message}.`);
    }
  }
}

/** The file's extension decides. Without a known one, the first character of the text does. */
function isCsv(name: string, text: string): boolean {
  if (/\.(?:jsonl?|ndjson)$/i.test(name)) return false;
  return /\.csv$/i.test(name) || !/^\s*(?:[[{]|$)/.test(text);
}

function toText(bytes: Buffer): string {
  const encoding = isUtf8(bytes) ? "utf8" : detect(bytes) ?? "";
  const text = iconv.encodingExists(encoding) ? iconv.decode(bytes, encoding) : "\0";
  if (text.includes("\0")) {
    throw new DatasetError("it is not text. Save it as CSV or JSON Lines, in UTF-8");
  }
  return text;
}
