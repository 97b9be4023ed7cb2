// Looks into stretches of text that may be base64 or hex, and into what those have compressed.
import { Buffer } from "node:buffer";
import { constants, gunzipSync, inflateSync } from "node:zlib";

const DATA_URL = /^data:[^,]*,/;
/** PNG, JPEG, GIF, and WebP or WAV. */
const MEDIA = /^(?:iVBORw0KGg|\/9j\/|R0lGOD|UklGR)/;
/** Zip, PDF, zstd, bzip2, xz and 7z, which hold text in forms that are not read here. */
// deno-lint-ignore no-control-regex
const CONTAINER = /^(?:PK\x03\x04|%PDF-|\(\xb5\/\xfd|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf)/;
const GZIP = Buffer.from([0x1f, 0x8b, 8]);
const INFLATING = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: 32 * 2 ** 20 };
const PART_BYTES = 128 * 1024;
export const SHORTEST_FILE = 256;

/** Matches what may be encoded: also in lines, as mail has it, and escaped for JSON or a URL. */
export function stretches(shortest: number): RegExp {
  const lines = String.raw`(?:[A-Za-z\d+/]{60,76}\r?\n)+[A-Za-z\d+/]*`;
  const whole = String.raw`[\w+/%\\-]`;
  return new RegExp(
    String.raw`(?:data:[\w/+.;=\\-]{0,100};base64,(?:${lines}|${whole}+)|` +
      String.raw`(?<!${whole})(?:${lines}|${whole}{${shortest},}))={0,2}`,
    "g",
  );
}

/** Whether a stretch is an embedded image or another file. */
export function isFile(stretch: string): boolean {
  if (DATA_URL.test(stretch) || (MEDIA.test(stretch) && stretch.length > 40)) return true;
  const head = stretch.slice(0, SHORTEST_FILE);
  return head.length === SHORTEST_FILE && /^[\w+/\r\n-]+$/.test(head) &&
    [/[a-z]/, /[A-Z]/, /\d/].every((kind) => kind.test(head));
}

export function isMedia(stretch: string): boolean {
  return MEDIA.test(stretch.slice(0, 200).replace(DATA_URL, ""));
}

/** The texts that a stretch may stand for. Null stands for one that cannot be read. */
export function* decodings(stretch: string): Generator<string | null> {
  const digits = stretch.replace(DATA_URL, "")
    .replace(/%(?:25)*2B/gi, "+").replace(/%(?:25)*2F/gi, "/")
    .replace(/%(?:25)*[\da-f]{2}|\\+[nr]?|[%=\r\n]/gi, "");
  const hex = /^(?:0x)?([\da-f]+)$/i.exec(digits)?.[1];
  if (hex) yield* textsIn(Buffer.from(hex, "hex"));
  // A stretch may begin before the base64 does, as a path does.
  const starts = DATA_URL.test(stretch) || MEDIA.test(stretch) ? [0] : [0, 1, 2, 3];
  for (const start of starts) {
    // One digit alone holds no byte, and Deno 2.5 throws on it.
    const end = digits.length - Number((digits.length - start) % 4 === 1);
    yield* textsIn(Buffer.from(digits.slice(start, end), "base64"));
  }
}

function* textsIn(bytes: Buffer, isInflated = false): Generator<string | null> {
  if (CONTAINER.test(bytes.toString("latin1", 0, 8))) return yield null;
  // No UTF-8 text has the byte 0xff, so cutting a large file there cuts through no text.
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(0xff, start + PART_BYTES) + 1 || bytes.length;
    // Without its zeros, Latin text in UTF-16 is found too.
    yield bytes.toString("utf8", start, end).replaceAll("\0", "");
  }
  const gzipAt = bytes.indexOf(GZIP);
  const isZlib = bytes.length > 10 && bytes[0] === 0x78 && bytes.readUInt16BE() % 31 === 0;
  if (gzipAt < 0 && !isZlib) return;
  if (isInflated) return gzipAt === 0 ? yield null : undefined;
  let inflated: Buffer;
  try {
    inflated = isZlib
      ? inflateSync(bytes, INFLATING)
      : gunzipSync(bytes.subarray(gzipAt), INFLATING);
  } catch (error) {
    // Other bytes may look like a header by chance.
    return gzipAt === 0 || error instanceof RangeError ? yield null : undefined;
  }
  yield* textsIn(inflated, true);
}
