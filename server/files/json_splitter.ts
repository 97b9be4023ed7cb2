import { Buffer } from "node:buffer";
import {
  CLOSE_ARRAY,
  CLOSE_OBJECT,
  COLON,
  COMMA,
  isEscaped,
  LF,
  OPEN_ARRAY,
  OPEN_OBJECT,
  QUOTE,
  SPACE,
} from "../otlp/json_bytes.ts";
import { ByteWindow, MAX_PIECE_BYTES, type Piece, type Splitter } from "./splitter.ts";

/** White space, the bytes of a byte-order mark, and the record separator of `jq --seq`. */
const BLANK = new Uint8Array(256);
for (const byte of [9, 13, SPACE, 0xef, 0xbb, 0xbf, 0x1e]) BLANK[byte] = 1;

/** The keys that only the outermost object of a document has. */
export const RECORD_KEY =
  /"(?:resource_?(?:spans|metrics|logs)|nooaJournal|annotations)"\s*(?::|$)/i;

/**
 * Cuts bytes into JSON objects, however they are laid out: one on a line, pretty-printed, back to
 * back, or in an array. A broken object costs only itself, because the next one is found by its
 * indentation.
 */
export class JsonSplitter implements Splitter {
  readonly #window = new ByteWindow();
  #line = 1;
  #indent = 0;
  #lineIsBlank = true;
  /** The line and indentation at which the current piece began. */
  #piece: { line: number; indent: number; fault?: Piece["fault"] } | undefined;
  #depth = 0;
  #inString = false;
  /**
   * An inner object with the same indentation as the piece. If the piece was cut short, this is the
   * start of the next one.
   */
  #possibleNext: { offset: number; line: number; depth: number } | undefined;
  /** How many of the window's bytes have been looked at. */
  #scanned = 0;

  *push(chunk: Uint8Array): Generator<Piece> {
    this.#window.append(chunk);
    for (let piece; (piece = this.#scan());) yield piece;
    const { length } = this.#window;
    if (this.#piece && length > MAX_PIECE_BYTES) this.#piece.fault ??= "large";
    if (!this.#piece || this.#piece.fault === "large" || length > MAX_PIECE_BYTES) {
      this.#take(length);
    }
  }

  *end(): Generator<Piece> {
    if (this.#piece) yield this.#finish(this.#window.length, "cut");
  }

  /** Reads on until a piece ends or the bytes do. */
  #scan(): Piece | undefined {
    let bytes = this.#window.bytes;
    while (this.#scanned < bytes.length) {
      if (this.#inString) this.#skipString(bytes);
      else if (this.#piece?.fault && !this.#lineIsBlank) this.#skipLine(bytes);
      const at = this.#scanned;
      if (at >= bytes.length) return;
      const byte = bytes[at];
      if (byte === LF || BLANK[byte]) {
        this.#scanned++;
        this.#indent = byte === LF ? 0 : this.#indent + Number(this.#lineIsBlank && byte <= SPACE);
        if (byte === LF) [this.#line, this.#lineIsBlank] = [this.#line + 1, true];
        continue;
      }
      const closes = byte === CLOSE_OBJECT || byte === CLOSE_ARRAY;
      const piece = this.#piece;
      const outdented = piece !== undefined && this.#lineIsBlank && this.#indent <= piece.indent;
      if (outdented && piece.fault && !closes) return this.#finish(at, piece.fault);
      this.#lineIsBlank = false;
      this.#scanned++;
      if (piece === undefined) {
        if (byte === OPEN_ARRAY || byte === CLOSE_ARRAY || byte === COMMA) continue;
        this.#take(at);
        bytes = this.#window.bytes;
        const fault = byte === OPEN_OBJECT ? undefined : "text";
        this.#piece = { line: this.#line, indent: this.#indent, fault };
        this.#depth = 1;
      } else if (piece.fault) continue;
      else if (byte === QUOTE) this.#inString = true;
      else if (byte === OPEN_OBJECT) {
        this.#depth++;
        if (outdented) this.#possibleNext = { offset: at, line: this.#line, depth: this.#depth };
      } else if (byte === CLOSE_OBJECT) {
        if (--this.#depth === 0) return this.#finish(at + 1);
      } else if (
        byte === COLON && this.#possibleNext?.depth === this.#depth && endsRecordKey(bytes, at)
      ) {
        const { offset, line } = this.#possibleNext;
        const cut = this.#finish(offset, "cut");
        this.#piece = { line, indent: piece.indent };
        this.#depth = 1;
        return cut;
      } else if (bytes[at - 1] === QUOTE && byte !== COLON && byte !== COMMA && !closes) {
        // From here on, strings cannot be told from structure.
        piece.fault = "invalid";
      }
    }
  }

  #skipString(bytes: Uint8Array): void {
    let at = this.#scanned;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte > QUOTE || byte === SPACE) continue;
      if (byte === LF) this.#piece!.fault ??= "cut";
      else if (byte !== QUOTE || isEscaped(bytes, at)) continue;
      else at++;
      this.#inString = false;
      break;
    }
    this.#scanned = at;
  }

  #skipLine(bytes: Uint8Array): void {
    const end = bytes.indexOf(LF, this.#scanned);
    this.#scanned = end < 0 ? bytes.length : end;
  }

  #finish(length: number, otherwise?: Piece["fault"]): Piece {
    const { line, fault = length > MAX_PIECE_BYTES ? "large" : otherwise } = this.#piece!;
    this.#piece = this.#possibleNext = undefined;
    return { line, fault, bytes: this.#take(length) };
  }

  #take(length: number): Uint8Array {
    this.#scanned -= length;
    return this.#window.take(length);
  }
}

function endsRecordKey(bytes: Uint8Array, end: number): boolean {
  return RECORD_KEY.test(Buffer.from(bytes.subarray(Math.max(0, end - 24), end)).toString());
}
