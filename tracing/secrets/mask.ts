import { findAssigned } from "./assignments.ts";
import { COMMAND_HINT, findInCommands } from "./commands.ts";
import { REDACTED, type SecretRange } from "./secret_range.ts";
import { findKnownSecrets, knownSecretsVersion, mayHoldKnownSecret } from "./known_values.ts";
import { findInLiterals } from "./literals.ts";
import { NAME_STEM } from "./names.ts";
import { findShapes, hasLongWord } from "./shapes.ts";
import { findInUrls } from "./urls.ts";

export { REDACTED };

const HAS_NAME = new RegExp(`${NAME_STEM}|bearer`, "i");
/** Matches the start of a URL or a private key, or an escape that may hide a secret. */
const HAS_SIGN = /:\/\/|\\|-----B/;
const MIN_SECRET_LENGTH = 6;
/** Strings within strings are read as such to this depth, and below it as plain text. */
const MAX_NESTING = 8;

/** A state's strings are recorded again at every step, so the latest are masked only once. */
const cache = { masked: new Map<string, string>(), characters: 0, secretsVersion: 0 };
/** For a text shorter than this, the quick check costs less than a lookup in the cache. */
const LONG_TEXT = 1024;
const MAX_CACHED_STRINGS = 50_000;
const MAX_CACHED_CHARACTERS = 2 ** 23;

/**
 * Masks the secrets that the process knows, well-known token formats, and values whose surrounding
 * words mark them as secrets. JSON text is masked value by value, so it stays valid.
 */
export function maskText(text: string): string {
  if (text.length < LONG_TEXT && !mayHoldSecret(text)) return text;
  if (text.length > MAX_CACHED_CHARACTERS) return mask(text);
  if (
    cache.secretsVersion !== knownSecretsVersion() || cache.masked.size > MAX_CACHED_STRINGS ||
    cache.characters > MAX_CACHED_CHARACTERS
  ) {
    Object.assign(cache, {
      masked: new Map(),
      characters: 0,
      secretsVersion: knownSecretsVersion(),
    });
  }
  let masked = cache.masked.get(text);
  if (masked === undefined) {
    cache.masked.set(text, masked = mask(text));
    cache.characters += text.length;
  }
  return masked;
}

/** A quick check that rules out most texts. */
function mayHoldSecret(text: string): boolean {
  return text.length >= MIN_SECRET_LENGTH &&
    (HAS_NAME.test(text) || HAS_SIGN.test(text) || COMMAND_HINT.test(text) || hasLongWord(text) ||
      mayHoldKnownSecret(text));
}

function mask(text: string): string {
  let masked = "";
  let copied = 0;
  for (const { start, end, mask = REDACTED } of findSecrets(text, 0)) {
    masked += text.slice(copied, start) + mask;
    copied = end;
  }
  return copied === 0 ? text : masked + text.slice(copied);
}

/** Finds the secrets in a text. The ranges are sorted and do not overlap. */
function findSecrets(text: string, nesting: number): SecretRange[] {
  if (!mayHoldSecret(text)) return [];
  const known = findKnownSecrets(text);
  const mayNest = nesting < MAX_NESTING;
  const findInString = (value: string): SecretRange[] => findSecrets(value, nesting + 1);
  if (mayNest && isJson(text)) {
    // A known secret may itself be JSON, as a cloud's credentials are.
    const objects = known.filter(({ start, end }) => isJson(text.slice(start, end)))
      .map((found) => ({ ...found, mask: `"${REDACTED}"` }));
    return merge([...objects, ...findInLiterals(text, findInString)]);
  }
  const found = known.concat(findShapes(text), findInUrls(text), findInCommands(text));
  if (!HAS_NAME.test(text)) return merge(found);
  const inLiterals = mayNest && /["']/.test(text) ? findInLiterals(text, findInString) : [];
  return merge(inLiterals.concat(findAssigned(text), found));
}

function isJson(text: string): boolean {
  if (!/^\s*(?:\{\s*"|\[\s*["[{\d-]|")/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function merge(found: SecretRange[]): SecretRange[] {
  if (found.length === 0) return found;
  const merged: SecretRange[] = [];
  for (const next of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = merged.at(-1);
    if (last && next.start < last.end) last.end = Math.max(last.end, next.end);
    else if (next.end > next.start) merged.push(next);
  }
  return merged;
}
