// Tells a secret by the name that it goes under: a property's, a parameter's or a header's.

/** How every name that may hold a secret ends. Most names are passed over by this alone. */
export const NAME_ENDING =
  "(?:keys?|token|secrets?|pass(?:words?|wd|phrase)?|pwd|auth(?:orization)?|jwt|cookies?|" +
  String.raw`credentials?|assertion|verifier|signature|sig|hash)(?:\d|[_-]?confirm(?:ation)?)?`;
const HAS_ENDING = new RegExp(`${NAME_ENDING}$`, "i");

/** Whatever these hold is secret. */
const SECRET = anyOf(
  /(?:authorization|api_?keys?|pass(?:words?|wd|phrase)|secrets?)(?:\d|_confirm(?:ation)?)?/,
  /(?:^|_)(?:api|access|refresh|auth|session|id|bearer|security|bot)_?token/,
  /(?:^|_)(?:private|secret|secret_?access|signing|encryption)_?key/,
  /(?:^|_)(?:client_?assertion|code_?verifier|cookies?|credentials)/,
);
/** These also name ordinary things: a piece of model output, a verdict, a directory. */
const SECRET_UNLESS_WORDS = anyOf(
  /^_?(?:token|pass|sig|x_(?:amz|goog)_signature)/,
  /(?:^|_)(?:(?:db|smtp|mail|user)_pass|pwd|auth|jwt|credential|(?:access|account|subscription)_key)/,
);
/** A service's token, as in `GITHUB_TOKEN`, and not a place in a listing or a model's token. */
const SERVICE_TOKEN =
  /[a-z\d]_token$(?<!(?:page|next|continuation|[be]os|pad|stop|max|first|last|current|new|per)_token)/;
const ORDINARY_KEY = /(?:cache|idempotency|primary|foreign|partition|sort|object|public)_key$/;
const RANDOM = /^(?=.*\d)[A-Za-z\d]{32,}$/;
const LONG_HEX = /^[a-f\d]{64,}$/i;
const WORDS = /^\s*\S{0,3}$|^\s*\p{L}?[\p{Ll}\p{Lo}'’]{1,11}\p{P}?\s*$|^\S+ \S+ \S/u;
/** A type, a setting or a stand-in, where the secret itself could be. */
const PLACEHOLDER =
  /^(?:string|str|null|none|undefined|true|false|include|omit|same-origin|\**|<[^<>]*>|\$\{\w+\})$/i;

/** Whether a property, judged by its name, holds a secret. Counts such as `input_tokens` do not. */
export function isSecretField(key: string, value: unknown): boolean {
  if (value == null || typeof value === "boolean" || !HAS_ENDING.test(key)) return false;
  const name = key.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase().replace(/[^a-z\d]+/g, "_");
  if (typeof value === "number") return SECRET.test(name) && !name.endsWith("s");
  if (typeof value !== "string") return SECRET.test(name) && !isSchema(value);
  if (PLACEHOLDER.test(value)) return false;
  if (SECRET.test(name)) return true;
  if (SERVICE_TOKEN.test(name)) return value.length > 3;
  if (name.endsWith("pwd") && value.startsWith("/")) return false;
  if (SECRET_UNLESS_WORDS.test(name)) return !WORDS.test(value);
  if (ORDINARY_KEY.test(name)) return false;
  return name.endsWith("_key") ? RANDOM.test(value) : name.endsWith("key") && LONG_HEX.test(value);
}

/** Whether two items are a secret's name and value, as in a list of headers, and not two names. */
export function isSecretPair(name: unknown, value: unknown): boolean {
  return typeof name === "string" && typeof value === "string" && isSecretField(name, value) &&
    /^[\w.-]+$/.test(name) && !/^[A-Za-z_.-]*$/.test(value);
}

/** A JSON Schema describes a field, and holds no value of it. */
function isSchema(value: object): boolean {
  const fields = Object.keys(value);
  return fields.includes("type") && fields.every((key) => /^(?:type|description|title)$/.test(key));
}

function anyOf(...endings: RegExp[]): RegExp {
  return new RegExp(`(?:${endings.map(({ source }) => source).join("|")})$`);
}
