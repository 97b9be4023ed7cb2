import { isRandom, isWords } from "./value_forms.ts";
import { isSecretField, isVariableName, NAME_STEM, nameKind } from "./names.ts";

/** The start of an assignment in a text: a name that may be a secret's, and what surrounds it. */
export interface Assignment {
  name: string;
  /** The text before the name on its line, or the end of that text if it is long. */
  before: string;
  /** What joins it to its value, such as `=`, `:` or ` is `, with the spaces before that. */
  operator: string;
  /** Whether spaces follow the operator. */
  isSpaced: boolean;
  isNameQuoted: boolean;
  /** Whether it is set as a shell or a `.env` file sets a variable. */
  isVariable: boolean;
  /** Whether it is the first thing on its line, as in a settings file. */
  startsLine: boolean;
  /** Where the value starts. */
  start: number;
}

/** The name given to `key` and `appid` in a URL, where many APIs take their key so. */
const URL_KEY = "url_key";

/** These tell an API key in `?key=` from a record's key, such as `PROJ-1042`. */
const URL_KEY_VALUE = /^(?=.*\d|.*(?:secret|key)|[a-z]{16})[\w-]{6,}$/i;
const RECORD_KEY = /^(?:[a-z]+[_-])*[\d-]+$/i;

/** Matches the quote or Markdown that closes a name, and then a type annotation if there is one. */
const AFTER_NAME = /(?<closer>\\{0,7}["']\]?|\*\*|`)?(?:(?:: ?| )(?:string|&?str)(?= ?=))?/;
const OPERATORS = [
  // An assignment, or the default for a variable that is not set.
  /[ \t]{0,32}(?:=>|(?::{1,3}|[?.])=|=(?![=~])|\|\||\?\?)|%3D/,
  /(?:(?<=["']) )?:(?!:)(?:\*\*)?|：/,
  // In a sentence or a table, where only a value in quotes or with a digit is worth a look.
  / is (?=["'`])|(?: is:? | {1,32}\| | |\t)(?=["'`]?[^\s\d]{0,40}\d)/,
].map(({ source }) => source).join("|");
/** Matches from the telling part of a name, such as `token`, to the start of its value. */
const ASSIGNMENT = new RegExp(
  `(?<end>${NAME_STEM}[\\w.-]{0,40})${AFTER_NAME.source}(?<operator>${OPERATORS})[ \\t]{0,32}`,
  "gi",
);
/** Looks back from a stem for the rest of its name, which may be two words, as "API key" is. */
const NAME_START = /(?<=((?:\b(?:api|access|secret|private|auth|refresh|prior) )?[\w.-]*))/iy;
const IN_QUERY = /(?:[?&]|&amp;)$/;
/** A line may start with a list's dash, a diff's sign, or its number. */
const LINE_START = /^\s*(?:\d+[\t:→|]\s*)?(?:[+-]\s*)?(?:export )?$/;

/** Finds the first assignment to a possibly secret name at or after `from`. */
export function nextAssignment(text: string, from: number): Assignment | undefined {
  ASSIGNMENT.lastIndex = from;
  for (let match; (match = ASSIGNMENT.exec(text));) {
    const { 0: whole, index } = match;
    const { end, closer = "", operator } = match.groups!;
    const near = text.slice(Math.max(0, index - 160), index);
    const line = near.slice(Math.max(near.lastIndexOf("\n") + 1, escapedLineStart(near)))
      .replace(/%(?:3F|26)/gi, "&");
    const before = line.slice(0, nameStart(line));
    let name = line.slice(before.length) + end;
    if (IN_QUERY.test(before) && /^(?:key|app_?id)$/i.test(name)) name = URL_KEY;
    if (!nameKind(name)) continue;
    const isSpaced = /\s/.test(whole.at(-1)!);
    return {
      name,
      before,
      operator,
      isSpaced,
      isNameQuoted: /["']/.test(closer),
      isVariable: isVariableName(name) && operator === "=" && !isSpaced && !/[?&;]$/.test(before),
      startsLine: LINE_START.test(before),
      start: index + whole.length,
    };
  }
}

function escapedLineStart(text: string): number {
  const at = text.lastIndexOf("\\n");
  return at < 0 ? 0 : at + 2;
}

function nameStart(line: string): number {
  NAME_START.lastIndex = line.length;
  return line.length - NAME_START.exec(line)![1].length;
}

/**
 * Whether an assigned value is a secret. In a sentence or a table, the value must also look like
 * one.
 */
export function isSecretValue(
  { name, operator, isNameQuoted }: Assignment,
  value: string,
  isQuoted = false,
): boolean {
  if (name === URL_KEY) {
    return isRandom(value) || URL_KEY_VALUE.test(value) && !RECORD_KEY.test(value);
  }
  if (!isSecretField(name, value)) return false;
  if (operator === " ") return !isNameQuoted && isRandom(value);
  if (/^(?: is|\t$| +\| )/.test(operator)) {
    const isPassword = isQuoted && /pass/i.test(name) && operator === " is ";
    return isPassword || /^(?=.*\p{L})(?=.*\d)[^\s(]{6,}$/u.test(value);
  }
  return !/\|\||\?\?/.test(operator) || !isWords(value);
}
