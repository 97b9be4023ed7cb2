/** What stands in a secret's place. */
export const REDACTED = "[REDACTED]";

const SECRET_NAMES = [
  "authorization",
  "api_?key",
  "(?:api|access|refresh|auth|session|id|bearer|security|bot)_?token",
  "client_?assertion",
  "(?:private|secret|secret_?access|signing|encryption)_?key",
  "code_?verifier",
  "pass(?:word|wd|phrase)",
].join("|");

const SECRET_KEY = new RegExp(
  `(?:^|_)(?:${SECRET_NAMES}|(?:client)?secret|cookies?|credentials)$`,
);
// "token" alone is also a piece of model output, or a place in a listing.
const TOKEN_KEY = /(?<!(?:page|next|continuation|[be]os|pad|stop)_)(?:^|(?<=_))token$/;
const SHORT_WORD = /^\s?\S{0,3}$|^\s?\p{L}{0,12}$/u;

/** Whether a property, judged by its name, holds a secret. Counts such as `input_tokens` do not. */
export function isSecretField(key: string, value: unknown): boolean {
  if (value == null || typeof value === "boolean" || !SECRET_KEY_HINT.test(key)) return false;
  const name = key.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase().replace(/[^a-z\d]+/g, "_");
  return SECRET_KEY.test(name) ||
    (typeof value === "string" && TOKEN_KEY.test(name) && !SHORT_WORD.test(value));
}
const SECRET_KEY_HINT = /auth|key|token|secret|pass|cookie|credent|assert|verif/i;

// Inside JSON text a token can follow an escape, whose letter is no part of a word.
const WORD_START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))`;
const TOKEN_SHAPES = new RegExp(
  WORD_START + "(?:" + [
    /A(?:KIA|SIA|IDA|ROA)[A-Z\d]{16}/,
    /gh[pousr]_[A-Za-z\d]{36,}/,
    /github_pat_\w{22,}/,
    /xox[bporas]-[\w-]{10,}/,
    /AIza[\w-]{35}/,
    /(?:glpat|nvapi|sk)-[\w-]{20,}/,
    /[spr]k_(?:live|test)_\w{20,}/,
    /(?:hf|gsk|npm|xai)[_-][A-Za-z\d]{30,}/,
    /lsv2_(?:pt|sk)_\w{20,}/,
    /(?<![_-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[\w\s+/=:,.]|\\+[nr/]|-(?!-))*(?:-----END [A-Z ]{0,40}-----)?/,
  ].map((shape) => shape.source).join("|") + ")",
  "g",
);
const TOKEN_HINT = /A(?:KIA|SIA|IDA|ROA|Iza)|_|xox|glpat-|nvapi-|sk-|hf-|npm-|xai-|eyJ|-----BEGIN/;

const NAME_IN_TEXT = `(?:${SECRET_NAMES}|client_?secret|[_-]secret|[_-](?<!page.)token)`
  .replaceAll("_?", "[_-]?");
const ASSIGNS = String.raw`(?:\\{0,7}["'])?[ \t]{0,8}[:=][ \t]{0,8}`;
/** Each keeps its first group and masks the rest, leaving JSON text valid. */
const SECRETS_IN_CONTEXT = [
  // Quoted inside a JSON string, quoted, and in single quotes.
  String.raw`(${NAME_IN_TEXT}${ASSIGNS}\\{1,7}")(?:[^"\\]|\\+[^"\\])+`,
  String.raw`((?:${NAME_IN_TEXT}"|"(?:secret|(?:set-)?cookie)")\s{0,8}:\s{0,8}")(?:[^"\\]|\\.)+`,
  String.raw`(${NAME_IN_TEXT}[ \t]{0,8}[:=][ \t]{0,8}")(?![,:}\]])[^"\\\n]+(?=")`,
  String.raw`(${NAME_IN_TEXT}${ASSIGNS}')[^'"\\\n]+`,
  String
    .raw`(${NAME_IN_TEXT}[ \t]{0,8}[:=][ \t]{0,8}(?:(?:bearer|basic|token) )?)(?![\[{=]|(?:bearer|basic|token) )[^\s"'\\&]+`,
  String.raw`(bearer[ \t]{1,8})[\w.~+/=-]{20,}`,
  String.raw`((?:token|key|secret|hash)${ASSIGNS}(?:\\{0,7}["'])?)[a-f\d]{64,}`,
  String.raw`(://[^\s:/@"\\]{0,128}:)[^\s/@"\\]{1,256}(?=@)`,
].map((source) => new RegExp(source, "gi"));
const CONTEXT_HINT =
  /(?:key|token|secret|pass(?:word|wd|phrase)|authorization|assertion|verifier|cookie|hash)[\\"' \t]{0,16}[:=]|bearer[ \t]|:\/\//i;

/** Masks well-known token shapes, and values that the words before them give away. */
export function maskText(text: string): string {
  if (text.length < 8) return text;
  if (TOKEN_HINT.test(text)) text = text.replace(TOKEN_SHAPES, REDACTED);
  if (!CONTEXT_HINT.test(text)) return text;
  for (const pattern of SECRETS_IN_CONTEXT) text = text.replace(pattern, `$1${REDACTED}`);
  return text;
}
