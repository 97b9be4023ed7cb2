// Secrets in command lines and SQL.
import { findGroups, type SecretRange } from "./secret_range.ts";
import { isCommonWord, isLocation, isPlaceholder } from "./value_forms.ts";
import { isSecretField, nameKind } from "./names.ts";

/** One word of a shell command, without its quotes. */
const WORD = String
  .raw`\\?["']?(?<secret>(?<=")[^"\n]*[^"\n\\]|(?<=')[^'\n]+|(?:[^\s"'\x60\\]+|\\[^\snr"']){1,256})`;
const FLAG = new RegExp(String.raw`(?<![\w-])(?<flag>--?[a-z][\w-]{3,48})[ =](?!-)${WORD}`, "dg");
/** These short flags and keywords introduce a password only in certain programs. */
const PASSWORD_FLAGS = [
  /curl\b(?:\\\r?\n|[^\n]){0,400}?\s(?:-[uU]|--(?:proxy-)?user)[ =]?["']?[^\s:]{1,128}:/,
  /(?:mysql(?:dump|admin)?|mariadb)\b[^\n|;&]{0,200}? -p/,
  /(?:(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump)?)\b[^\n|;&]{0,200}? -p /,
  /sshpass -p ?/,
  /redis-cli\b[^\n|;&]{0,200}? -a /,
  /login \S{1,128}\s{1,16}password (?<=\bmachine \S{1,128}\s{1,16}login \S{1,128}\s{1,16}password )/,
  /(?:IDENTIFIED(?: WITH \w{1,32})? BY|PASSWORD|identified by|with password) (?=')/,
];
const AFTER_PASSWORD_FLAG = new RegExp(
  String.raw`\b(?:${PASSWORD_FLAGS.map(({ source }) => source).join("|")})${WORD}`,
  "dg",
);

/** Matches any text in which `findInCommands` could find something. */
export const COMMAND_HINT: RegExp =
  /-(?<![\w-]-)-?[a-zU]|password\s|PASSWORD '|identified |IDENTIFIED /;

/** Whether the argument after a long flag is a secret, as in `--token x`. */
export function isSecretArgument(flag: string, value: string): boolean {
  const kind = /^--?(?!-|no-|ask-|with-|use-|show-)[\w-]+$/.test(flag) ? nameKind(flag) : undefined;
  if (!kind || isPlaceholder(value) || isLocation(value)) return false;
  // A word in capitals is usually a placeholder in a usage line.
  if (/^[A-Z_]+\]?$/.test(value) && (value.length <= 6 || nameKind(value))) return false;
  if (/^[-<|>&[]/.test(value) || isCommonWord(value)) return false;
  return /token$/i.test(flag) && kind !== "key" || isSecretField(flag.replace(/^-+/, ""), value);
}

/** Finds the secrets that follow a flag or a keyword. */
export function findInCommands(text: string): SecretRange[] {
  if (!COMMAND_HINT.test(text)) return [];
  return [
    ...findGroups(text, FLAG, ({ flag, secret }) => isSecretArgument(flag, secret)),
    ...findGroups(text, AFTER_PASSWORD_FLAG, ({ secret }) => !isPlaceholder(secret)),
  ];
}
