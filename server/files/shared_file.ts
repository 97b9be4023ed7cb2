// The testing entry reads recordings with this, so it must also run on Node 20.
import { Buffer } from "node:buffer";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { DATA_END, DATA_MARK, DATA_START, unpack } from "../../model/share/packing.ts";
import { SHARE_LIMITS } from "../../model/share/request.ts";
import { stringifyJson } from "../../model/text/json.ts";
import { MAX_PIECE_BYTES } from "./splitter.ts";

/** HTML, or the web archive that a browser saves it as. */
const PAGE_START = /^(?:\xef\xbb\xbf)?\s*(?:<[!?a-z]|&lt;!|From: <|MIME-Version:)/i;
/** Twice what can be shared, since masks may lengthen a text. */
const MAX_UNPACKED = 2 * SHARE_LIMITS.jsonBytes;

export class SharedFileError extends Error {
  override name = "SharedFileError";

  constructor(message: string, readonly inTraces = true) {
    super(message);
  }
}

/**
 * The same bytes, unless they are a web page: then the lines of the export that it was shared with.
 *
 * @param chunks The first is long enough to tell.
 * @throws {SharedFileError}
 */
export async function* unwrapShared(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let isPage: boolean | undefined;
  let page = "";
  const latin1 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("latin1");
  for await (const chunk of chunks) {
    isPage ??= PAGE_START.test(latin1(chunk.subarray(0, 512)));
    if (!isPage) yield chunk;
    // The data comes first in the file, and is smaller than this.
    else if (page.length < MAX_PIECE_BYTES) page += latin1(chunk);
  }
  if (!isPage) return;
  const data = dataIn(page);
  let room = MAX_UNPACKED;
  const takeRoom = ({ length }: string): void => {
    if ((room -= length) < 0) throw new Error("it unpacks to more than can be shared");
  };
  try {
    const text = await promisify(gunzip)(Buffer.from(data, "base64url"), {
      maxOutputLength: SHARE_LIMITS.dataBytes,
    });
    const [firstLine, _shown, ...lines] = text.toString().split("\n");
    const pieces = JSON.parse(firstLine);
    for (const line of lines) {
      yield Buffer.from(`${stringifyJson(unpack(JSON.parse(line), pieces, takeRoom))}\n`);
    }
  } catch (error) {
    throw new SharedFileError(`the shared file's data is damaged: ${(error as Error).message}`);
  }
}

/** Mail and web archives break long lines, with or without an equals sign. */
function dataIn(page: string): string {
  const text = page.replace(/=?\r?\n|\r/g, "");
  const start = text.indexOf(DATA_MARK);
  if (start < 0) {
    throw new SharedFileError("it is a web page, and not one that nodeartifact shared", false);
  }
  if (!text.startsWith(DATA_START, start)) {
    throw new SharedFileError("it was shared by a newer version of nodeartifact");
  }
  const end = text.indexOf(DATA_END, start + DATA_START.length);
  if (end < 0) throw new SharedFileError("the shared file is cut short");
  return text.slice(start + DATA_START.length, end).replace(/\s/g, "");
}
