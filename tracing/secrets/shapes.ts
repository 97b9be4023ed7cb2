// Finds tokens by their well-known formats.
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { findGroups, type SecretRange } from "./secret_range.ts";
import { isWords } from "./value_forms.ts";

/** A token starts at a word boundary, or after an escape such as `\n` or `%20`. */
const START = String.raw`(?:(?<![A-Za-z\d])|(?<=\\[nrt]|%[\dA-F]{2}|/bot))`;

/**
 * The shapes that Secretlint lacks, or knows at one length alone. Each repeat has a bound, because
 * an open one overflows the stack on a word of some megabytes.
 */
const SHAPES = new RegExp(
  `${START}(?<secret>` + [
    /(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Z\d])/,
    /gh[pousr]_[A-Za-z\d]{30,65536}|github_pat_\w{22,65536}/,
    /(?:xox[bporase]|xapp)-[\w-]{10,65536}/,
    /AIza[\w-]{35}|ya29\.[\w.-]{20,65536}|SG\.[\w-]{22}\.[\w-]{43}/,
    /(?:gl(?:pat|rt|dt|ptt|oas)|nvapi|sk|tvly|pplx|GOCSPX|pypi(?=-AgE))-[\w-]{20,65536}/,
    /(?:[sr]k_(?:live|test|prod)|whsec|pcsk|lsv2_(?:pt|sk)|do[opr]_v1|sbp|sb_secret|sntryu|pscale_(?:pw|tkn))_\w{20,65536}/,
    /(?:hf_|gsk_|npm_|r8_|xai-)[A-Za-z\d]{30,65536}/,
    /AGE-SECRET-KEY-1[A-Z\d]{58}|(?:ABSK(?=QmVkcm9j)|bedrock-api-key-|sntrys_)[\w+/=]{30,65536}/,
    /(?:glc|glsa|ntn|vc[piark]|cf(?:k|ut|at))_(?=[A-Za-z\d+/]{20})[\w+/=]{20,65536}/,
    /(?:dckr_pat_|figd_|tskey-|hv[sbr]\.)[\w-]{26,65536}|dapi[a-f\d]{32}/,
    /\d{8,10}:AA[\w-]{33}(?![\w-])/,
    /(?<![_-])eyJ[\w-]{8,65536}\.eyJ[\w-]{8,65536}\.[\w-]*/,
  ].map(({ source }) => source).join("|") + ")",
  "dg",
);
/** Matches a private key, also one whose last line has been cut off. */
const PRIVATE_KEY =
  /(?<secret>-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?<body>(?:[^-]|-(?!----)){0,65536})(?<end>-----END [A-Z ]{0,40}-----)?)/dg;

/** A word that is long enough to be a token. */
const LONG_WORD = /(?:\\[nrt]|(?<![\w.\\-])|\\)([\w.-]{23,65536})/g;
const MIN_TOKEN_LENGTH = 20;
const HEX_ID = /^[a-f\d-]+$/;
/** For each ASCII code, whether the character can be part of a token or of an escape before one. */
const IN_TOKEN = Uint8Array.from(
  { length: 128 },
  (_, code) => Number(/[\w.:+/=%\\-]/.test(String.fromCharCode(code))),
);

/**
 * Returns the start of the next run of token characters that is long enough, or -1. It checks the
 * far end of each candidate first, so it skips most of ordinary prose or code.
 */
function nextStretch(text: string, from: number): number {
  for (let start = from, at; (at = start + MIN_TOKEN_LENGTH - 1) < text.length; start = at + 1) {
    while (at >= start && isInToken(text, at)) at--;
    if (at < start) return start;
  }
  return -1;
}

function isInToken(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return code < IN_TOKEN.length && IN_TOKEN[code] === 1;
}

/** Whether a text has a stretch that could be a token. */
export function hasLongWord(text: string): boolean {
  return nextStretch(text, 0) >= 0 && !HEX_ID.test(text);
}

/** Finds well-known kinds of token, and private keys. */
export function findShapes(text: string): SecretRange[] {
  const found = text.includes("-----BEGIN") ? findGroups(text, PRIVATE_KEY, hasKeyMaterial) : [];
  const words: Word[] = [];
  for (let start, end = 0; (start = nextStretch(text, end)) >= 0;) {
    for (end = start + MIN_TOKEN_LENGTH; end < text.length && isInToken(text, end);) end++;
    const stretch = text.slice(start, end);
    for (const shape of findGroups(stretch, SHAPES, ({ secret }) => !isSlug(secret))) {
      found.push({ start: start + shape.start, end: start + shape.end });
    }
    LONG_WORD.lastIndex = 0;
    for (let match; (match = LONG_WORD.exec(stretch));) {
      const word = match[1];
      if (HEX_ID.test(word) || isWords(word)) continue;
      words.push({ word, start: start + LONG_WORD.lastIndex - word.length });
    }
  }
  return words.length > 0 ? found.concat(findWithSecretlint(words)) : found;
}

/** False for a header line with no key after it, as in source code that checks for that line. */
function hasKeyMaterial({ body, end }: Record<string, string>): boolean {
  return end !== undefined && body.length > 16 || /[A-Za-z\d+/]{40}/.test(body.slice(0, 300));
}

/** Whether most of it is words, as in `sk-hynix-reports-record-profit`. */
function isSlug(token: string): boolean {
  const parts = token.split(/[-_]/);
  const words = parts.filter((part) => /^[A-Z]?[a-z]{2,19}$|^\d{1,4}$|^[A-Z]{2,12}$/.test(part));
  return words.length > 3 && words.join("-").length > token.length * 0.6 ||
    /^A[A-Z]+$/.test(token) && token.startsWith("ASIA");
}

interface Word {
  word: string;
  start: number;
}

interface Scanner {
  file?(source: { content: string; ext: string }): void;
}

let reported: (readonly [number, number])[] = [];
let scanners: Scanner[] | undefined;

/**
 * Secretlint's engine is asynchronous and a value is masked on the spot, so its rules are run
 * directly. They see only long words: that is quicker, and no comment in the text turns them off.
 */
function findWithSecretlint(words: Word[]): SecretRange[] {
  const starts = new Map<number, number>();
  let content = "";
  for (const { word, start } of words) {
    starts.set(content.length, start);
    content += `${word}\n`;
  }
  scanners ??= rules.filter(({ meta }) => meta.type === "scanner").map((rule) =>
    rule.create({
      createTranslator: () => () => ({}),
      report: ({ range }: { range: [number, number] }) => reported.push(range),
    } as never, {}) as Scanner
  );
  reported = [];
  for (const scanner of scanners) scanner.file?.({ content, ext: "" });
  // A match that starts inside a word is an accident of encoded data.
  return reported.flatMap(([from, to]) => {
    const start = starts.get(from);
    return start === undefined ? [] : [{ start, end: start + to - from }];
  });
}
