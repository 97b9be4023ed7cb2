import { Buffer } from "node:buffer";
import { Pacer } from "../../model/span/pacer.ts";
import { OtlpError } from "../otlp/errors.ts";
import { jsonToProtobuf } from "../otlp/from_json.ts";
import { cutIntoParts, type ListKey } from "../otlp/large_document.ts";
import type { Message } from "../otlp/schema.ts";

/**
 * Converts an OTLP/JSON body to protobuf, a part at a time if it is large. It may write over the
 * body.
 *
 * @throws {OtlpError}
 */
export async function convertJson(
  body: Buffer,
  schema: Message,
  key: ListKey,
): Promise<Uint8Array> {
  const convert = (json: Buffer): Uint8Array =>
    jsonToProtobuf(new TextDecoder().decode(json), json, schema);
  const pacer = new Pacer();
  const parts = cutIntoParts(body, key);
  if (parts === null) return convert(body);
  const requests: Uint8Array[] = [];
  try {
    for (const { bytes } of parts) {
      if (pacer.isDue(true)) await pacer.rest();
      requests.push(convert(bytes));
    }
  } catch (error) {
    // Only the whole body gives the true position of a fault.
    if (error instanceof OtlpError) return convert(body);
    throw error;
  }
  // In protobuf, requests that follow each other are one request.
  return Buffer.concat(requests);
}
