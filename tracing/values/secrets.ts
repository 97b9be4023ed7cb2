import { isSecretField, NAME_ENDING } from "./secret_names.ts";

/** What stands in a secret's place. */
export const REDACTED = "[REDACTED]";

const TOKEN_SHAPES = new RegExp(
  // In quoted code a token can follow an escape, whose letter is no part of a word.
  String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]))(?:` + [
    /AKIA[A-Z\d]{16}|A(?:SIA|IDA|ROA)[A-Z\d]{16}(?![A-Z\d])/,
    /gh[pousr]_[A-Za-z\d]{36,}/,
    /github_pat_\w{22,}/,
    /(?:xox[bporas]|xapp)-[\w-]{10,}/,
    /AIza[\w-]{35}/,
    /ya29\.[\w.-]{20,}/,
    /(?:glpat|nvapi|sk|tvly|pplx)-(?!learn-)[\w-]{20,}/,
    /(?:[spr]k_(?:live|test)|whsec|pcsk|lsv2_(?:pt|sk))_\w{20,}/,
    /(?:hf_|gsk_|npm_|r8_|xai-)[A-Za-z\d]{30,}/,
    /(?<![_-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----[^]*?(?:-----END [A-Z ]{0,40}-----|$)/,
  ].map((shape) => shape.source).join("|") + ")",
  "g",
);

/** Each keeps its first group and masks the rest. */
const SECRETS_IN_CONTEXT = [
  /((?:^|[\n"'])(?:set-)?cookie: )[^\s=]{1,128}=(?:="|[^\n"'])*/,
  /(bearer[ \t]{1,8})[\w.~+/=-]{20,}/,
  /(hash["']?[ \t]{0,8}[:=][ \t]{0,8}["']?)[a-f\d]{64,}/,
  /(:\/\/[^\s:/@]{0,128}:)(?!\d{1,5}[?#])[^\s/"]{1,256}(?=@)/,
  /(:\/\/hooks\.slack\.com\/services\/)[\w/]+/,
  /(\bcurl [^\n]{0,200}?(?:-u|--user) ["']?[^\s:]{1,128}:)[^\s"']+/,
  /(--(?:password|api-key|access-token|client-secret) ["']?)[^\s"'$<-][^\s"']*/,
  /(<(password|secret|api_?key)>)[^<\n]{1,256}(?=<\/\2>)/,
].map(({ source }) => new RegExp(source, "gi"));

/** A name up to where its value starts. The groups are the name and the value's opening quote. */
const ASSIGNMENT = new RegExp(
  String.raw`${NAME_ENDING}(?<=((?:api )?[\w-]{1,64}))(?:\\{0,7}["']|\*\*)?[ \t]{0,8}` +
    String.raw`(?:=>|:=|:(?!:)(?:\*\*)?|=(?!=))[ \t]{0,8}` +
    String.raw`(?:(\\{0,7}"|')|(?:bearer|basic|token|apikey|bot) )?`,
  "gi",
);
const BARE_VALUE = /[^\s"'&\\[{][^\s"'&]*/y;
const QUOTED_VALUES: Record<string, RegExp> = { '"': /(?:[^"\\\n]|\\.)+/y, "'": /[^'\n]+/y };
const ESCAPED_VALUE = /[^"\\]+/y;
/** Code that says where a secret comes from, and so is none. */
const REFERENCE =
  /^(?:\$[A-Z_]+$|\$\{|(?:process|os|Deno|import|self|this|config|settings)\.\w|await$)/;
/** As much of a value as it takes to judge it. */
const SAMPLE_LENGTH = 256;

// Most text holds no secret, and these say so quickly.
const TOKEN_HINT =
  /A(?:KIA|SIA|IDA|ROA|Iza)|_\w{20}|xox|(?:glpat|nvapi|sk|xai|xapp|tvly|pplx)-|eyJ|ya29|-----BEGIN/;
const CONTEXT_HINT = new RegExp(
  String.raw`${NAME_ENDING}[\\"'* \t]{0,16}[:=>]|bearer[ \t]|://|curl |--[acp]`,
  "i",
);

/**
 * Masks well-known token shapes, and values that the words before them give away. JSON text is
 * masked value by value, so it stays valid.
 */
export function maskText(text: string): string {
  if (text.length < 8) return text;
  const mayHoldToken = TOKEN_HINT.test(text);
  const mayHoldContext = CONTEXT_HINT.test(text);
  if (!mayHoldToken && !mayHoldContext) return text;
  if (/^\s*[[{"]/.test(text) && parseJson(text) !== undefined) return maskJson(text);
  // JSON that was cut short, or several lines of it.
  if (/^\s*[[{]\s*["{]/.test(text)) text = maskJson(text);
  if (mayHoldToken) text = text.replace(TOKEN_SHAPES, REDACTED);
  if (!mayHoldContext) return text;
  for (const pattern of SECRETS_IN_CONTEXT) text = text.replace(pattern, `$1${REDACTED}`);
  return maskAssignments(text);
}

/** Masks the value of each `name=value` or `name: value`, by the same rule as a property's. */
function maskAssignments(text: string): string {
  let masked = "";
  let copied = 0;
  for (const { 0: lead, 1: name, 2: quote, index } of text.matchAll(ASSIGNMENT)) {
    if (index < copied) continue;
    const start = index + lead.length;
    const pattern = quote ? QUOTED_VALUES[quote] ?? ESCAPED_VALUE : BARE_VALUE;
    const sample = matchAt(pattern, text.slice(start, start + SAMPLE_LENGTH), 0);
    if (!quote && REFERENCE.test(sample)) continue;
    if (!isSecretField(name, quote ? sample : sample.replace(/(?<=.)[,;)}]{1,4}$/, ""))) continue;
    masked += text.slice(copied, start) + REDACTED;
    copied = start + matchAt(pattern, text, start).length;
  }
  return masked + text.slice(copied);
}

function matchAt(pattern: RegExp, text: string, start: number): string {
  pattern.lastIndex = start;
  return pattern.exec(text)?.[0] ?? "";
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

const JSON_TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*(?:"|\\?$))(\s*:)?|-?\d[\d.eE+-]*|[[\]{},]/gs;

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
    const value = parseJson(quoted ?? token);
    if (!colon && (hidden > 0 || isSecretField(key, value))) return `"${REDACTED}"`;
    if (typeof value !== "string") return token;
    if (colon) key = value;
    const masked = maskText(value);
    return masked === value ? token : JSON.stringify(masked) + colon;
  });
}
