// Recognises secrets by the name of their property, parameter or header. The more certain the name
// is, the less the value has to look like a secret.
import {
  isLocation,
  isPlaceholder,
  isQuantity,
  isRandom,
  isWords,
  SAMPLE_LENGTH,
} from "./value_forms.ts";

/** Every name that may hold a secret contains one of these, so this alone rules out most names. */
export const NAME_STEM =
  "(?:key|token|secret|pass|pw|auth|jwt|cookie|credential|assertion|verifier|sig|mnemonic|app_?id)";
const HAS_STEM = new RegExp(NAME_STEM, "i");

/**
 * What a name says of its value:
 *
 * - `secret`, such as `password`: any value is a secret.
 * - `credential`, such as `authorization`: any value but a phrase is a secret.
 * - `service`, such as `GITHUB_TOKEN`: any value is a secret, unless it is as short as `ETH`.
 * - `token`: any value but a single word is a secret.
 * - `key`: only a value that looks random is a secret.
 */
export type NameKind = "secret" | "credential" | "service" | "token" | "key";

/**
 * The endings of names, in snake case. The first match counts, and `undefined` means not a secret.
 */
const ENDINGS: [NameKind | undefined, RegExp][] = [
  ["secret", /(?:pass(?:words?|wd|_?phrase)|secrets?|api_?keys?)$/],
  [
    "secret",
    /(?:^|_)(?:api|access|refresh|o?auth|session|id|bearer|security|bot|private)_?tokens?$/,
  ],
  ["secret", /(?:^|_)(?:private|secret|secret_?access|signing|encryption)_?keys?$/],
  ["secret", /(?:^|_)(?:client_?assertion|code_?verifier)$/],
  [
    "secret",
    /(?:^|_)(?:db|database|sql|mysql|pg|redis|smtp|e?mail|ftp|ssh|proxy|user|admin|root|auth)_?(?:pass|pwd?)$/,
  ],
  ["credential", /(?:^|(?:^|_)(?:proxy|http|x|headers?|get|set|with)_)authorization$/],
  ["credential", /(?:^|_)(?:cookies?|credentials)$/],
  [
    undefined,
    /(?:page|next|continuation|sync|cancell?ation|[be]os|pad|unk|sep|cls|mask|stop|max|first|last|current|per|design)_?token$/,
  ],
  [
    undefined,
    /(?:cache|idempotency|primary|foreign|partition|sort|row|object|s3|public|publishable|routing|dedupe?)_?key$/,
  ],
  ["service", /[a-z\d]_token$/],
  ["token", /(?:token|(?:^|_)(?:pass|pwd?|auth|jwt|credential|mnemonic))$/],
  ["token", /(?:^|_)(?:access|account|subscription|master|license)_?key$/],
  ["token", /^(?:sig|x_(?:amz|goog)_signature)$/],
  ["key", /(?:key|_authorization)$/],
];
/** Words after the ending that say which secret it is, as in `DB_PASSWORD_PROD`. */
const VARIANT =
  /^(?:\d*|v\d|prod|production|dev|development|stag(?:e|ing)|test|qa|live|local|old|new|base|b64|base64|hex|raw|plain|value|string|hash|confirm(?:ation)?)$/;
/** Words after the ending that make it a fact about a secret, as in `TOKEN_URL`. */
const DESCRIPTION =
  /^(?:ids?|names?|type|kind|url|uri|endpoint|host|file|path|dir|arn|ref|env|var|header|field|label|prefix|address|symbol|count|length|size|limit|usage|at|ttl|expir\w*|policy|mode|method|provider|backend|manager|store|engine|project|region|user|username|algorithm|format|pattern|regex|version|status|error|message|hint|enabled|required|stdin)$/;

const kinds = new Map<string, NameKind | undefined>();
const MAX_KINDS = 4096;

/** What a name, in any case style, says of its value. */
export function nameKind(name: string): NameKind | undefined {
  if (kinds.has(name)) return kinds.get(name);
  if (name.length > 200 || !HAS_STEM.test(name)) return undefined;
  if (kinds.size >= MAX_KINDS) kinds.clear();
  const kind = readName(name);
  kinds.set(name, kind);
  return kind;
}

/** Whether a name is written as an environment variable's is. */
export function isVariableName(name: string): boolean {
  return /^[A-Z][A-Z\d_]+$/.test(name);
}

function readName(name: string): NameKind | undefined {
  const words = name.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase().match(/[a-z\d]+/g) ?? [];
  let isExact = true;
  for (; words.length > 0; words.pop()) {
    const start = words.join("_").replace(/\d+$/, "");
    const ending = ENDINGS.find(([, pattern]) => pattern.test(start));
    if (ending) {
      const [kind] = ending;
      if (isExact) return isVariableName(name) && /_(?:pass|pwd?)$/.test(start) ? "secret" : kind;
      if (kind === "secret") return isVariableName(name) ? "service" : "key";
      return kind === "service" || /token$/.test(start) && kind ? "key" : undefined;
    }
    const word = words.at(-1)!;
    if (DESCRIPTION.test(word)) return undefined;
    isExact &&= VARIANT.test(word);
  }
}

const VERDICT = /^(?:approved|denied|granted|pending|required|passed|failed|enabled|disabled)$/i;
/** A form's label or error, such as "Password is required". */
const LABEL =
  /^(?:[A-Z][a-z]+ (?:your|an?|the) (?:\w+ )?(?:password|secret|key|token)\b|(?:Password|Secret|Token|API key) (?:is|must|should|cannot) )/;
/**
 * Values that are often named `token` and are not secret: a coin's address, a colour, a sign-in
 * method.
 */
const NO_TOKEN = /^(?:0x[a-f\d]{40}|#[a-f\d]{6}|oauth2)$/i;
/** Matches a single word, such as a language model's token, which may start with a space. */
const ONE_WORD = /^(?:\p{L}{1,10}|\s+\p{L}+)(?:['’]\p{L}+)?\p{P}?\s*$/u;

/** Whether a property holds a secret, judged by its name and its value together. */
export function isSecretField(name: string, value: unknown): boolean {
  const kind = value == null ? undefined : nameKind(name);
  if (kind === undefined) return false;
  if (typeof value === "string") return isSecretString(name, kind, value.slice(0, SAMPLE_LENGTH));
  if (typeof value === "number") {
    return kind === "secret" && !/s$/i.test(name.replace(/pass$/i, ""));
  }
  if (typeof value !== "object" || (kind !== "secret" && kind !== "credential")) return false;
  return Array.isArray(value)
    ? value.slice(0, 16).some((item) => Array.isArray(item) || isSecretField(name, item))
    : !isSchema(value!);
}

function isSecretString(name: string, kind: NameKind, value: string): boolean {
  if (isPlaceholder(value)) return false;
  if (SCHEME.test(value) && !/^key$/i.test(name)) return true;
  const isPhrase = /\S\s+\S/.test(value);
  switch (kind) {
    case "secret":
      return !(isPhrase && LABEL.test(value) && isSentence(value));
    case "credential":
      // Two words may be a scheme that is not known here, and its key.
      return !(VERDICT.test(value) || /,\s|^not |\s\S+\s/.test(value) && isSentence(value));
    case "key":
      // A bare `key` is nearly always an id or an index.
      return /^key$/i.test(name) ? /^[a-f\d]{64,}$/i.test(value) : isRandom(value);
  }
  if (/mnemonic/i.test(name)) return /^(?:[a-z]{3,8} ){11,23}[a-z]{3,8}$/.test(value);
  if (isPhrase) return /^\w+ \S+$/.test(value) && isRandom(value.split(" ")[1]);
  if (isLocation(value) || NO_TOKEN.test(value)) return false;
  if (/^pwd$/i.test(name) && /^(?:[A-Z]:)?\//i.test(value)) return false;
  if (/^(?:pass|pwd?)$/i.test(name)) return value.length > 4 && !VERDICT.test(value);
  // Six digits and more may be a one-time code.
  if (isQuantity(value)) return /^\d{6,}$/.test(value);
  if (kind === "service") {
    return value.length >= (isVariableName(name) ? 4 : isWords(value) ? 8 : 6);
  }
  return value.length >= 6 && !(ONE_WORD.test(value) && isWords(value.replace(/.$/, "")));
}

/** How the value of an `Authorization` header starts. */
export const SCHEME: RegExp = /^(?:bearer|basic|token|api-?key|key|bot|negotiate) (?=\S+$)/i;

/** Whether text is words, with perhaps a figure among them. */
function isSentence(text: string): boolean {
  return isWords(text.replace(/(?<=^|\s)\d{1,4}\b|[.!]$/g, ""));
}

/**
 * Matches a flag, a phrase or a variable's name, none of which is the value of the name before it.
 */
const NO_PAIRED_VALUE = /^-|^[^=]*\s|^[A-Z\d]+(?:_[A-Z\d]+)+$/;

/** Whether two items are a secret's name and value, as in a list of headers, and not two names. */
export function isSecretPair(name: unknown, value: unknown): boolean {
  if (typeof name !== "string" || typeof value !== "string" || !nameKind(name)) return false;
  const sample = value.slice(0, SAMPLE_LENGTH);
  return /^[\w.-]+$/.test(name) && isSecretField(name, sample) &&
    (SCHEME.test(sample) || !(isSentence(sample) || NO_PAIRED_VALUE.test(sample)));
}

/** A JSON Schema describes a field, and holds no value of it. */
function isSchema(value: object): boolean {
  if ("value" in value || "default" in value || "const" in value) return false;
  const { type, anyOf, $ref } = value as Record<string, unknown>;
  return Array.isArray(anyOf) || typeof $ref === "string" ||
    /^(?:string|object|array|integer|number|boolean)$/i.test(String([type].flat()[0]));
}
