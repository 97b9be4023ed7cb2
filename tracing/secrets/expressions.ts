// Tells code such as `token = getToken(req)` from a secret such as `token = abc123`. When in doubt,
// the value is treated as a secret.
import type { Assignment } from "./next_assignment.ts";
import { nameKind } from "./names.ts";

const IDENTIFIER = /^[&*!@$]?[a-z_$][\w$]*(?:(?:[?!]?\.|::|->)[a-z_$#][\w$]*)*[?!]?/i;
const OTHER_CODE = /^(?:!?\d{1,3}$|-\d+$|\.\.\.|\/.*\/\w{0,3}$)/;
const KEYWORD =
  /^(?:await|new|typeof|yield|function|async|lambda|this|self|unknown|never|void|number|boolean|bool|bytes|int|object|dict|list|value|input|data|text|result|\w*Str(?:ing)?|\w*Buffer|Uint8Array)$/i;
const SETTINGS_OBJECT =
  /^(?:process|os|Deno|import|this|self|env|config|settings|options|opts|args|props|params|req|request|var|local|secrets)\??\./;
const DECLARATION = /\b(?:const|let|var|val|final|mut) $/;
/** These match the start and the end of a call's arguments, an index or a type's parameters. */
const BRACKET = /^(?:\((?:[\w"'`{[(&*.$ )-]|$)|\[[\w"'\]:-]|<[\w[(])/;
const BRACKET_END = /[)\]>({,]\W{0,8}$|[)\]>][\s.;,]/;
const END_OF_OPERAND = /^(?:[,;)\]}]|\s+(?:[}=|?+&*]|(?:or|if|as|and) ))/;

/** Whether an unquoted value is code: a variable, a call or a type. `after` is the rest of its line. */
export function isExpression(assignment: Assignment, value: string, after: string): boolean {
  const { name, before, operator, isSpaced } = assignment;
  const identifier = IDENTIFIER.exec(value)?.[0];
  if (!identifier) return OTHER_CODE.test(value);
  const rest = value.slice(identifier.length, identifier.length + 256) + after;
  if (/^\((?:["']\w|\)$)/.test(rest) || BRACKET.test(rest) && BRACKET_END.test(rest)) return true;
  if (!/^(?:[\s,;.:)\]}|]|$)/.test(rest)) return false;
  if (KEYWORD.test(identifier) || SETTINGS_OBJECT.test(identifier)) return true;
  if (DECLARATION.test(before) || /^(?:this|self)\./.test(name) || operator.endsWith(":=")) {
    return true;
  }

  // An identifier such as `apiToken` is probably a variable or a type. One that ends in a digit,
  // such as `password1`, is more likely a password.
  const isNamed = nameKind(identifier) !== undefined && !/\d$/.test(identifier);
  const isPath = /\.|::|->/.test(identifier);
  if (isNamed && (isPath || /^[$&*]/.test(identifier))) return true;
  const isArgument = /[({,]\s*$/.test(before);
  const isOperand = END_OF_OPERAND.test(rest) && (isSpaced || isArgument || /^\s+$/.test(before));
  const isAssigned = isSpaced && operator.endsWith("=");
  if (!isOperand && !isAssigned) return isArgument && isNamed;
  if (/^(?:[A-Z][a-z]+){3,}$/.test(identifier) && /^(?:;| \|)/.test(rest)) return true;
  const isVariableStyle = /^(?:[$_]|[a-z]+(?:[A-Z_][a-z]+)+$|[A-Z]+(?:_[A-Z]+)+$|[a-z]{1,3}$)/;
  return isNamed || isPath || isVariableStyle.test(identifier) ||
    isAssigned && rest.startsWith(";");
}
