// A value without quotes may be code or prose, and nothing marks where it ends.
import { isExpression } from "./expressions.ts";
import { matchAt, type SecretRange } from "./secret_range.ts";
import { type Assignment, isSecretValue } from "./next_assignment.ts";
import { isCommonWord, isPlaceholder, isRandom, isWords, SAMPLE_LENGTH } from "./value_forms.ts";
import { isSecretField, nameKind } from "./names.ts";

const SCHEME = /(?:bearer|basic|token|api-?key|key|bot|negotiate) (?=[\w$<{[/+])/iy;
const REST_OF_LINE = /[^\r\n]{0,256}/y;

/** A word, up to a line break that is written as an escape or a quote that closes a string. */
const WORD = /(?:[^\s"'`\\<]+|\\(?![nr"'])|["'`<](?=[a-z\d]))+/iy;
/** Where the next setting starts, in a query string, a connection string or a list. */
const NEXT_SETTING = /(?:&(?:amp;)?|[;,])[a-z_][a-z_.[\]-]{0,64}\d?=|%26/i;
/** Punctuation, or the start of a list, an object or a tag. */
const NO_WORD = /^(?:[[{(<](?:\D*$|.*["':,]|\d+\W*$)|[^\p{L}\d]{0,5}$)/u;
const WHOLE_WORD = /\S+/y;
/** These names are also ordinary words, which may stand before a colon in a sentence. */
const EVERYDAY_NAME = /^(?:secrets?|authorization|credentials|cookies?|pass|auth|token)$/i;

/** Finds the unquoted value of an assignment, if it is a secret. */
export function findUnquoted(text: string, assignment: Assignment): SecretRange[] {
  const scheme = assignment.operator.includes(":") ? matchAt(SCHEME, text, assignment.start) : "";
  const start = assignment.start + scheme.length;
  const value = readWord(text, start, assignment);
  if (isPlaceholder(value) || /^(?:\$[{(]|\[REDACTED)/.test(value)) return [];
  if (!isSecretValue(assignment, scheme + value)) return [];
  const after = matchAt(REST_OF_LINE, text, start + value.length);
  const length = scheme
    ? lengthAfterScheme(assignment, value)
    : assignment.isVariable
    ? lengthInVariable(assignment, value, after, text)
    : lengthInText(assignment, value, after);
  if (length === 0) return [];
  const more = length === SAMPLE_LENGTH ? matchAt(/[^\s"'&<\\]*/y, text, start + length) : "";
  return [{ start, end: start + length + more.length }];
}

/** An unquoted value up to its first space, or a sample of a long one. */
function readWord(text: string, start: number, assignment: Assignment): string {
  const { before, operator, isSpaced, isVariable, startsLine } = assignment;
  // Reading no further keeps a line of many settings from being read again for each of them.
  const near = text.slice(start, start + SAMPLE_LENGTH);
  // On a line of its own a password may hold any character.
  const ownsLine = isVariable || startsLine && isSpaced;
  let word = matchAt(ownsLine && !/["'`>]/.test(before) ? WHOLE_WORD : WORD, near, 0);
  if (!ownsLine) word = word.split(NEXT_SETTING, 1)[0];
  if (before.endsWith(";")) word = word.split(";", 1)[0];
  if (word.length === SAMPLE_LENGTH) return word;

  const closing = isVariable || startsLine && operator === ":" ? ",;" : ",;.:)]}";
  let end = word.length;
  while (end > 0 && closing.includes(word[end - 1])) end--;
  return word.slice(0, end);
}

// Each of these gives the length of the secret that starts with `value`, or 0 if there is none.

function lengthAfterScheme({ name }: Assignment, value: string): number {
  const isHeader = /(?:authorization|auth)$/i.test(name) && !isCommonWord(value);
  return isHeader || !isWords(value) ? value.length : 0;
}

function lengthInVariable(
  assignment: Assignment,
  value: string,
  after: string,
  text: string,
): number {
  if (/^(?:process\.env|os\.environ|os\.getenv|Deno\.env)\b/.test(value)) return 0;
  // In a list of variables, the value runs to the end of the line. Elsewhere a command follows it.
  const phrase = assignment.startsLine && /^(?: [\p{L}\d]+)+$/u.test(after);
  const around = text.slice(Math.max(0, assignment.start - 300), assignment.start + 600);
  return value.length + (phrase && /^\w+=.*\r?\n\w+=/m.test(around) ? after.length : 0);
}

function lengthInText(assignment: Assignment, value: string, after: string): number {
  const { name, before, operator, isSpaced, startsLine } = assignment;
  if (NO_WORD.test(value)) return 0;
  if (isRandom(value)) return value.length;
  const hasColon = operator.startsWith(":");
  const isWord = isWords(value);
  // The colon is part of a path, an ARN or the description of a parameter.
  if (hasColon && (/(?:[/:]|:param |:type )$/.test(before) || !isSpaced && isWord && !startsLine)) {
    return 0;
  }
  if (isExpression(assignment, value, after) || isWord && isCommonWord(value)) return 0;

  const rest = hasColon ? /^(?: +[^\s#]\S*)*/.exec(after)![0] : "";
  if (isWord && hasColon && EVERYDAY_NAME.test(name) && (rest || !startsLine)) return 0;
  if (!rest || !startsLine || nameKind(name) !== "secret") return value.length;
  // More words follow: this is a sentence about the secret, or a phrase that is the secret.
  const isSentence = isWord && (rest.endsWith(".") || !isSecretField(name, value + rest));
  return isSentence ? 0 : value.length + rest.length;
}
