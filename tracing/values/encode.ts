import { refreshSecretVariables } from "../secrets/known_values.ts";
import { type Capture, cleanText } from "./capture.ts";
import { copyValue } from "./copy.ts";
import { fitsIn, shortenJson, shortenText } from "./shorten.ts";
import { RawText, writeJson } from "./tree.ts";

export { Snapshot } from "./copy.ts";

/** A recorded value, and whether some of it was left out. */
export interface Encoded {
  text: string;
  partial: boolean;
}

/** Any value as valid, masked JSON within the size limit. */
export function encodeJson(value: unknown, key: string, capture: Capture): Encoded {
  if (capture.maskSecrets) refreshSecretVariables();
  const limit = capture.maxValueBytes;
  const { tree, bytes, partial } = copyValue(value, key, capture);
  const text = bytes <= limit ? writeJson(tree) : undefined;
  return text !== undefined && fitsIn(text, limit)
    ? { text, partial }
    : { text: shortenJson(tree, limit), partial: true };
}

/** Plain text, masked and within the size limit. */
export function encodeText(value: string, key: string, capture: Capture): Encoded {
  if (capture.maskSecrets) refreshSecretVariables();
  const limit = capture.maxValueBytes;
  const text = value.length <= limit ? cleanText(value, key, capture) : undefined;
  return text !== undefined && fitsIn(text, limit)
    ? { text, partial: false }
    : { text: shortenText(text ?? new RawText(value, key, capture), limit), partial: true };
}
