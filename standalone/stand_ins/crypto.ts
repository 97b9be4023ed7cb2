// The model hashes synchronously, which a browser's own `crypto` cannot.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { Buffer } from "./buffer.ts";

class Hash {
  readonly #hash = sha256.create();

  update(text: string): this {
    this.#hash.update(new TextEncoder().encode(text));
    return this;
  }

  digest(encoding?: "hex" | "base64"): string | { readUIntBE(at: number, size: number): number } {
    const bytes = this.#hash.digest();
    if (encoding === "hex") return bytesToHex(bytes);
    if (encoding === "base64") return Buffer.from(bytes).toString(encoding);
    return { readUIntBE: (at, size) => parseInt(bytesToHex(bytes.subarray(at, at + size)), 16) };
  }
}

export function createHash(_algorithm: "sha256"): Hash {
  return new Hash();
}
