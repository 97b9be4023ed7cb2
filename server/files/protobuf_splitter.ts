import { RESOURCE_GROUP } from "../otlp/decode.ts";
import { MEMBER } from "../otlp/origin.ts";
import { WireReader } from "../otlp/wire_reader.ts";
import { ByteWindow, MAX_PIECE_BYTES, type Piece, type Splitter } from "./splitter.ts";

/**
 * Whether a file that starts with these bytes is an OTLP protobuf request. Its first tag is also a
 * line feed, so the tag of a value or a member decides: no text holds that control character.
 */
export function isProtobuf(head: Uint8Array): boolean {
  return head[0] === RESOURCE_GROUP && head.subarray(0, 4096).includes(MEMBER);
}

/** Cuts a request, or several back to back, into its resource groups. Each is a request too. */
export class ProtobufSplitter implements Splitter {
  readonly #window = new ByteWindow();
  /** How many more bytes belong to something that was refused. */
  #skipping = 0;

  *push(chunk: Uint8Array): Generator<Piece> {
    const window = this.#window;
    window.append(chunk);
    while (true) {
      this.#skipping -= window.take(Math.min(this.#skipping, window.length)).length;
      const size = this.#nextSize();
      if (size === undefined) return;
      if (size > MAX_PIECE_BYTES) {
        this.#skipping = size;
        yield { line: null, bytes: window.bytes, fault: size === Infinity ? "text" : "large" };
      } else if (size > window.length) return;
      else yield { line: null, bytes: window.take(size) };
    }
  }

  *end(): Generator<Piece> {
    const { bytes } = this.#window;
    // An editor or a shell may have ended the file with a line feed.
    if (bytes.length > 1) yield { line: null, bytes, fault: "cut" };
  }

  /** Undefined until more has arrived. Infinite after damage, since no later group can be found. */
  #nextSize(): number | undefined {
    const { bytes } = this.#window;
    if (bytes.length === 0) return undefined;
    if (bytes[0] !== RESOURCE_GROUP) return Infinity;
    const reader = new WireReader(bytes);
    try {
      return reader.skip(1).uint32() + reader.pos;
    } catch {
      return bytes.length > 10 ? Infinity : undefined;
    }
  }
}
