import protobuf from "protobufjs/minimal.js";
import { RESOURCE_GROUP } from "./decode.ts";
import type { EncodedSpan } from "./encoded_span.ts";
import { MEMBER, type Origin } from "./origin.ts";

/** The most bytes that a field's tag and length prefix take. */
const FRAME_BYTES = 6;

/** A span or a log record. */
export type Member = Pick<EncodedSpan, "bytes" | "byteLength" | "resource" | "scope">;

/** Writes one protobuf request, each member with the bytes, resource and scope it came with. */
export function encodeRequest(
  spans: readonly Member[],
  into: Uint8Array = new Uint8Array(encodedSize(spans)),
): Uint8Array {
  const resources = Map.groupBy(spans, (span) => span.resource);
  const writer = new protobuf.Writer();
  writer.buf = into;
  for (const [resource, ofResource] of resources) {
    openGroup(writer, RESOURCE_GROUP, resource);
    for (const [scope, ofScope] of Map.groupBy(ofResource, (span) => span.scope)) {
      openGroup(writer, MEMBER, scope);
      for (const span of ofScope) writer.uint32(MEMBER).bytes(span.bytes);
      writer.ldelim();
    }
    writer.ldelim();
  }
  return writer.finish(true);
}

/** An upper bound on the bytes that `encodeRequest` writes. */
function encodedSize(spans: readonly Member[]): number {
  const origins = new Set<Origin>();
  let size = 0;
  for (const span of spans) {
    size += span.byteLength + FRAME_BYTES;
    origins.add(span.resource).add(span.scope);
  }
  for (const origin of origins) size += origin.byteLength + FRAME_BYTES;
  return size;
}

function openGroup(writer: protobuf.Writer, tag: number, origin: Origin): void {
  writer.uint32(tag).fork();
  for (const field of origin.fields) writer.raw(field);
}
