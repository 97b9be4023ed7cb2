import { DEFAULT_CAPTURE } from "../../tracing/values/capture.ts";
import { encodeJson } from "../../tracing/values/encode.ts";

const recorded = (value, maskSecrets = true) =>
  encodeJson(value, "output.value", { ...DEFAULT_CAPTURE, maskSecrets }).text;

/** Any five characters of a secret count as a leak, unless the value has them without it. */
function leaks(secret, around, text) {
  const rest = recorded(around(""), false);
  return Array.from({ length: secret.length - 4 }, (_, at) => secret.slice(at, at + 5))
    .some((part) => text.includes(part) && !rest.includes(part));
}

/** What was recorded of the cases that leak, or that lose what stood beside the secret. */
export function failedSecrets(cases) {
  return cases.flatMap(([secret, around, kept = ""]) => {
    const text = recorded(around(secret));
    return leaks(secret, around, text) || !text.includes(kept) ? [text] : [];
  });
}

/** What was recorded of the values that were changed. */
export function failedHarmless(values) {
  return values.filter((value) => recorded(value) !== recorded(value, false))
    .map((value) => recorded(value));
}
