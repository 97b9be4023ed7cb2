// Classifies values by their form, since a name alone seldom settles whether its value is a secret.

/** Matches a type, a setting or a placeholder that stands where a secret could be. */
const PLACEHOLDER = new RegExp(
  String.raw`^(?:(?:bearer|basic|token) )?(?:` + [
    /string|str|null|nil|none|undefined|true|false|yes|no|include|omit|same-origin/,
    /[*.…\s]*|[,;:'\x22]\s?|(?:bearer|basic) |\[(?:REDACTED|MASKED|HIDDEN|FILTERED)\]|<[^<>]*>|%\w+%|(?:(?:%s|%\(\w+\)s|\{\d?\}):?)+/,
    /\$\{\{.*\}\}|\{\{.*\}\}|[$#]?\{[\w.?!()[\]'" ]+\}|\$\(.*\)/,
    /your[_ -][a-z_ -]+/,
  ].map(({ source }) => source).join("|") + ")$",
  "i",
);
const SHELL_VARIABLE =
  /^(?:\w+ )?\$(?:[A-Z_][A-Z\d_]*|\d|[a-z_]*(?:pass|secret|token|key)[a-z_]*)$/;
/** Splits a name into its parts. `getHTTPPort2` has four. */
const NAME_PARTS = /\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+(?!\p{Ll})|\d+/gu;
/** Only this many characters of a value are examined. */
export const SAMPLE_LENGTH = 256;

/** Whether a value stands for a secret, or says that there is none. */
export function isPlaceholder(value: string): boolean {
  return value.length <= SAMPLE_LENGTH && (PLACEHOLDER.test(value) || SHELL_VARIABLE.test(value));
}

/** Whether letters and digits change kind more often than they do in words and names. */
function isScrambled(value: string): boolean {
  const parts = value.match(NAME_PARTS) ?? [];
  return parts.length > 3 && parts.join("").length < 3 * parts.length;
}

/** Whether a value is made of words, as a name, a label or a phrase is. */
export function isWords(value: string): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH);
  return /^[\p{L}\s_.,:'’?/()-]*$/u.test(sample) && !sample.split(/[\s_.-]/).some(isScrambled);
}

/** Whether a value is long and without pattern, as a generated key is. */
export function isRandom(value: string): boolean {
  const sample = value.slice(0, SAMPLE_LENGTH);
  if (!/^[\w+/=.~%|:-]{16,}$/.test(sample) || isLocation(sample) || !/[a-z]/i.test(sample)) {
    return false;
  }
  return isScrambled(sample) ||
    sample.split(/[^a-z\d]/i).some((part) => part.length >= 20 && /(?:\d.*){3}/.test(part));
}

/** Whether a value says where something is: a URL, a path or a file. */
export function isLocation(value: string): boolean {
  return /^(?:[a-z][a-z\d+]*:\/\/|urn:|[A-Z]:\\|(?:~|\.\.?)?\/[a-z._-]+(?:\/[\w.@-]*)*$|\/(?:home|Users|tmp)\/)/
    .test(value) || /^[\w./-]{1,200}\.(?:json|pem|key|txt|ya?ml|crt|p12)$/.test(value);
}

/** Whether a value is a number, a date or a span of time. */
export function isQuantity(value: string): boolean {
  return /^(?:-?[\d.,]{1,13}[a-z%]{0,3}|\d{4}-\d\d-\d\d.{0,24})$/.test(value);
}

/** Whether a word starts a sentence about a secret, or follows its name in one. */
export function isCommonWord(word: string): boolean {
  return COMMON_WORDS.has(word.toLowerCase().replace(/[.,:;!?)]+$/, ""));
}

const COMMON_WORDS = new Set(
  ("a an and any are argument as at be by can cannot e.g empty enter expected expired flag for from has " +
    "if in incorrect instead invalid is it may missing must not of on option options optional or " +
    "parameter please read required see set should that the then this to too unset use used was when " +
    "which will with write wrong you your").split(" "),
);
