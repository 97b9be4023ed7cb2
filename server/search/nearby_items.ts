// A conversation's history is stored in many blocks, and a match needs only the message around it.
import type { Buffer } from "node:buffer";
import { JSON_START, MEMBER_START } from "../../model/search/span_text.ts";
import type { Attributes } from "../../model/span/span.ts";
import { EncodedAttributes } from "../otlp/attributes.ts";
import { WireReader } from "../otlp/wire_reader.ts";
import type { Extent } from "../store/spans/recipe.ts";
import { holdsString, type LazyHole } from "../store/spans/stored_attributes.ts";
import type { StoredSpan } from "../store/store.ts";

/** A value in this many extents or fewer is as quick to read whole. */
const FEW_EXTENTS = 4;

/** The tags and sizes that begin an encoded attribute, up to its key. */
const ATTRIBUTE_START = String.raw`\x4a[\x80-\xff]{0,4}[\0-\x7f]\x0a[\x80-\xff]?[\0-\x7f]`;

/**
 * Reads only the items of a large value that reach into the extent at an index: the members of its
 * JSON, or the attributes of its flattened list. Returns `undefined` if it has to be read whole.
 */
export async function readNearbyItems(
  span: StoredSpan,
  hole: LazyHole,
  extents: readonly Extent[],
  at: number,
): Promise<Attributes | undefined> {
  if (extents.length <= FEW_EXTENTS) return undefined;
  if (hole.kind === "list") {
    const keyStart = hole.label.toHex().replace(/../g, "\\x$&");
    const start = new RegExp(`${ATTRIBUTE_START}${keyStart}\\d`, "g");
    const items = await readItems(span, extents, at, start);
    return items && attributesIn(items);
  }
  if (!holdsString(hole)) return undefined;
  const [head, items] = await Promise.all([
    span.readBytes(extents.slice(0, 1)),
    readItems(span, extents, at, MEMBER_START),
  ]);
  if (!items || !JSON_START.test(head.toString())) return undefined;
  return new Map([[hole.name, items.toString().replace(/^,/, "{")]]);
}

/** Reads ever more on both sides of an extent, until an item starts on each or the value ends. */
async function readItems(
  span: StoredSpan,
  extents: readonly Extent[],
  at: number,
  itemStart: RegExp,
): Promise<Buffer | undefined> {
  for (let reach = 1; 2 * reach < extents.length; reach *= 4) {
    const [first, end] = [Math.max(0, at - reach), Math.min(extents.length, at + 1 + reach)];
    const bytes = await span.readBytes(extents.slice(first, end));
    const extentFrom = lengthOf(extents.slice(first, at));
    const extentTo = extentFrom + lengthOf([extents[at]]);
    const starts = Array.from(bytes.toString("latin1").matchAll(itemStart), ({ index }) => index);
    const from = first === 0 ? 0 : starts.findLast((start) => start <= extentFrom);
    const to = end === extents.length ? bytes.length : starts.find((start) => start >= extentTo);
    if (from !== undefined && to !== undefined) return bytes.subarray(from, to);
  }
}

function lengthOf(extents: readonly Extent[]): number {
  return extents.reduce((sum, { length, overlap }) => sum + length - overlap, 0);
}

function attributesIn(bytes: Uint8Array): Attributes | undefined {
  const reader = new WireReader(bytes);
  const attributes = new EncodedAttributes(reader);
  try {
    while (reader.more) attributes.readPair(reader.tag());
    return attributes;
  } catch {
    // A value had bytes that only look like the start of an attribute.
    return undefined;
  }
}
