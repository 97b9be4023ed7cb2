// Secrets that follow their name in text: `name=value` and `name: value`, in a settings file, a
// query string, a log, source code or a sentence.
import { findGroups, matchAt, type SecretRange } from "./secret_range.ts";
import { type Assignment, isSecretValue, nextAssignment } from "./next_assignment.ts";
import { isLocation, isPlaceholder, isQuantity, isWords } from "./value_forms.ts";
import { isSecretField, isSecretPair } from "./names.ts";
import { findUnquoted } from "./unquoted.ts";

const OPENING_QUOTE = /(?:[bfru]?(?=["']))?(?:["']{3}(?=\w)|\\{0,7}"|\\?'|`)/y;
const BLOCK_SCALAR = /[|>][+\d-]{0,2}[ \t]*(?:#.*)?\r?\n/y;
const YAML_MEMBER =
  /\r?\n(?<indent>[ \t]*(?:- )?)(?:(?<key>[\w.-]+): )?["']?(?<value>[^\s"':]+)["']?(?=\r?\n|$)/dy;
const MAX_LISTED = 256;

const OTHER_FORMS = [
  /<(?<name>[\w:.-]{0,40}(?:key|token|secret|pass)[\w.-]{0,40})>\s{0,64}(?<secret>[^<\s](?:[^<\n]{0,4096}[^<\s])?)\s{0,64}<\//dgi,
  // Kubernetes' YAML and .NET's XML give the name and the value as two fields.
  /\b(?:name|key)(?:: |=)["']?(?<name>[\w.:/-]{1,100})["']?\s{1,64}value(?:: |=)["']?(?<secret>(?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"'][^\r\n]*)/dgi,
  /\bENV (?<name>\w{1,100}) (?<secret>[^\r\n]+)/dg,
];
const COOKIES =
  /cookie: (?<secret>[^\s=]{1,128}=[^\r\n"'\\]*(?:(?<==)"[^\r\n"]*"[^\r\n"'\\]*){0,64})/dgi;
const BEARER = /bearer[ \t]{1,8}(?<secret>[\w.~+/=-]{16}[\w.~+/=-]*)/dgi;

/**
 * Finds the values that are assigned to secret names, by the same rules as for an object's
 * properties.
 */
export function findAssigned(text: string): SecretRange[] {
  const found: SecretRange[] = [];
  for (let assignment, from = 0; (assignment = nextAssignment(text, from));) {
    const values = findValue(text, assignment);
    for (const value of values) found.push(value);
    from = values.at(-1)?.end ?? assignment.start;
  }
  return found.concat(
    ...OTHER_FORMS.map((form) =>
      findGroups(text, form, ({ name, secret }) => isSecretField(name, secret))
    ),
    findGroups(text, COOKIES, ({ secret }) => !isPlaceholder(secret.replace(/^[^=]*=/, ""))),
    findGroups(text, BEARER, ({ secret }) => secret.length >= 32 || !isWords(secret)),
  );
}

function findValue(text: string, assignment: Assignment): SecretRange[] {
  const quote = matchAt(OPENING_QUOTE, text, assignment.start);
  if (quote) return findQuoted(text, assignment, quote);
  if (/=>|\|\||\?\?/.test(assignment.operator)) return [];
  if (assignment.operator === ":") {
    const header = matchAt(BLOCK_SCALAR, text, assignment.start);
    if (header) return findBlock(text, assignment, assignment.start + header.length);
    if (/[\r\n]/.test(text[assignment.start])) return findListed(text, assignment);
  }
  return findUnquoted(text, assignment);
}

function findQuoted(text: string, assignment: Assignment, opening: string): SecretRange[] {
  const quote = opening.replace(/^[bfru]/, "");
  const start = assignment.start + opening.length;
  let end = start;
  while (end < text.length && text[end] !== "\n") {
    // YAML and SQL write a quote inside quotes twice.
    const isEscape = quote.length === 1 &&
      (text[end] === "\\" || quote === "'" && end > start && text.startsWith("''", end));
    if (!isEscape && text.startsWith(quote, end)) break;
    end += isEscape ? 2 : 1;
  }
  end = Math.min(end, text.length);
  const value = text.slice(start, end);
  // In `prompt("Password: ")` the quote ends a string.
  const isInString = !assignment.isNameQuoted && assignment.before.split(quote).length % 2 === 0;
  if (isInString && /^(?:[\s)\]},;+.>]|$)/.test(value)) return [];
  if (quote === "`" && (assignment.operator.trim() === "" || value.includes("${"))) return [];
  return isSecretValue(assignment, value, true) ? [{ start, end }] : [];
}

/** A YAML block runs for as long as its lines are indented further than its name. */
function findBlock(text: string, { name, before }: Assignment, start: number): SecretRange[] {
  let end = start;
  for (let at = start, line; (line = matchAt(/[^\n]+\n?|\n/y, text, at)); at += line.length) {
    const indent = line.search(/\S/);
    if (indent >= 0 && indent <= before.length) break;
    if (indent >= 0) end = at + line.trimEnd().length;
  }
  const value = text.slice(start, end).trimStart();
  const isSecret = isSecretField(name, value) || isSecretField(name, value.split(/\s/, 1)[0]);
  return isSecret ? [{ start: end - value.length, end }] : [];
}

/** Finds secrets in the YAML items or fields below a name, or in a value alone on the next line. */
function findListed(text: string, { name, before, start }: Assignment): SecretRange[] {
  const found: SecretRange[] = [];
  YAML_MEMBER.lastIndex = start;
  for (let match, count = 0; count < MAX_LISTED && (match = YAML_MEMBER.exec(text)); count++) {
    const { indent, key, value } = match.groups!;
    if (indent.length <= before.length) break;
    const isFact = key && (!/\d/.test(value) || isQuantity(value) || /(?:name|id)$/i.test(key));
    if (isFact || isLocation(value) || !isSecretPair(name, value) || /[(),;]/.test(value)) continue;
    const [start, end] = match.indices!.groups!.value!;
    found.push({ start, end });
  }
  return found;
}
