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
const HEX_KEY = /^[a-f\d]{64,}$/i;
const SECRET_KEY_HINT = /auth|key|token|secret|pass|cookie|credent|assert|verif/i;
const SHORT_WORD = /^\s?\S{0,3}$|^\s?\p{L}{0,12}$/u;

/** Whether a property, judged by its name, holds a secret. Counts such as `input_tokens` do not. */
export function isSecretField(key: string, value: unknown): boolean {
  if (value == null || typeof value === "boolean" || !SECRET_KEY_HINT.test(key)) return false;
  const name = key.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase().replace(/[^a-z\d]+/g, "_");
  if (SECRET_KEY.test(name)) return true;
  if (typeof value !== "string") return false;
  return TOKEN_KEY.test(name) ? !SHORT_WORD.test(value) : /key$/.test(name) && HEX_KEY.test(value);
}

const TOKEN_SHAPES = new RegExp(
  // In quoted code a token can follow an escape, whose letter is no part of a word.
  String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))(?:` + [
    /A(?:KIA|SIA|IDA|ROA)[A-Z\d]{16}/,
    /gh[pousr]_[A-Za-z\d]{36,}/,
    /github_pat_\w{22,}/,
    /xox[bporas]-[\w-]{10,}/,
    /AIza[\w-]{35}/,
    /(?:glpat|nvapi|sk)-[\w-]{20,}/,
    /[spr]k_(?:live|test)_\w{20,}/,
    /(?:hf_|gsk_|npm_|xai-)[A-Za-z\d]{30,}/,
    /lsv2_(?:pt|sk)_\w{20,}/,
    /(?<![_-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----[^]*?(?:-----END [A-Z ]{0,40}-----|$)/,
  ].map((shape) => shape.source).join("|") + ")",
  "g",
);

const NAME = `(?:${SECRET_NAMES}|client_?secret|[_-]secret|[_-](?<!page.)token)`
  .replaceAll("_?", "[_-]?");
const ASSIGNS = String.raw`(?:\\{0,7}["'])?[ \t]{0,8}[:=][ \t]{0,8}`;
const SCHEME = "(?:bearer|basic|token) ";
/** Each keeps its first group and masks the rest. */
const SECRETS_IN_CONTEXT = [
  String.raw`(${NAME}${ASSIGNS}\\{1,7}")[^"\\]+`,
  String.raw`(${NAME}${ASSIGNS}")(?:[^"\\\n]|\\.)+`,
  String.raw`(${NAME}${ASSIGNS}')[^'\n]+`,
  String.raw`(${NAME}[ \t]{0,8}[:=][ \t]{0,8}(?:${SCHEME})?)(?![\[{="'\\]|${SCHEME})[^\s"'&]+`,
  String.raw`((?:^|\n)(?:set-)?cookie: )[^\s=]{1,128}=.*`,
  String.raw`(bearer[ \t]{1,8})[\w.~+/=-]{20,}`,
  String.raw`((?:token|key|secret|hash)${ASSIGNS}["']?)[a-f\d]{64,}`,
  String.raw`(://[^\s:/@]{0,128}:)[^\s/@]{1,256}(?=@)`,
].map((source) => new RegExp(source, "gi"));

// Most text holds no secret, and these say so quickly.
const TOKEN_HINT = /A(?:KIA|SIA|IDA|ROA|Iza)|_\w{20}|xox|(?:glpat|nvapi|sk|xai)-|eyJ|-----BEGIN/;
const CONTEXT_HINT =
  /(?:key|token|secret|pass(?:word|wd|phrase)|authorization|assertion|verifier|cookies?|credentials|hash)[\\"' \t]{0,16}[:=]|bearer[ \t]|:\/\//i;

/**
 * Masks well-known token shapes, and values that the words before them give away. JSON text is
 * masked value by value, so it stays valid.
 */
export function maskText(text: string): string {
  if (text.length < 8) return text;
  const mayHoldToken = TOKEN_HINT.test(text);
  const mayHoldContext = CONTEXT_HINT.test(text);
  if (!mayHoldToken && !mayHoldContext) return text;
  if (isJson(text)) return maskJson(text);
  if (mayHoldToken) text = text.replace(TOKEN_SHAPES, REDACTED);
  if (!mayHoldContext) return text;
  for (const pattern of SECRETS_IN_CONTEXT) text = text.replace(pattern, `$1${REDACTED}`);
  return text;
}

function isJson(text: string): boolean {
  if (!/^\s*[[{"]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?\d[\d.eE+-]*|[[\]{},]/g;

/** Rewrites only what it masks, so spacing and long numbers stay as they were. */
function maskJson(json: string): string {
  let key = "";
  /** How many brackets deep inside a secret's value the token is. */
  let hidden = 0;
  return json.replace(JSON_TOKEN, (token, quoted?: string, colon: string = "") => {
    if ("[{".includes(token) && (hidden > 0 || isSecretField(key, {}))) hidden++;
    if ("]}".includes(token) && hidden > 0) hidden--;
    if ("[{]},".includes(token)) {
      key = "";
      return token;
    }
    const value: string | number = JSON.parse(quoted ?? token);
    if (!colon && (hidden > 0 || isSecretField(key, value))) return `"${REDACTED}"`;
    if (typeof value !== "string") return token;
    if (colon) key = value;
    const masked = maskText(value);
    return masked === value ? token : JSON.stringify(masked) + colon;
  });
}
