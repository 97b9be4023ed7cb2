/** A function's parameters, as its source names them. */
export interface Signature {
  /** The list without default values, which may hold anything. Undefined if it cannot be read. */
  text?: string;
  /** Each parameter's name; a destructured one is `{…}` or `[…]`. */
  names: string[];
}

const MAX_SOURCE_LENGTH = 2000;
const STRINGS_AND_COMMENTS = /(["'`])(?:\\.|(?!\1)[^\\])*\1|\/\*[^]*?\*\/|\/\/.*/g;

const signatures = new WeakMap<object, Signature>();

/** Reads a function's parameters, once. */
export function signatureOf(method: object): Signature {
  let signature = signatures.get(method);
  if (!signature) {
    const source = Function.prototype.toString.call(method).slice(0, MAX_SOURCE_LENGTH);
    const names = parameterNames(source.replace(STRINGS_AND_COMMENTS, ""));
    signatures.set(method, signature = { text: names?.join(", "), names: names ?? [] });
  }
  return signature;
}

function parameterNames(source: string): string[] | undefined {
  const bare = /^(?:async\s+)?([\w$]+)\s*=>/.exec(source);
  if (bare) return [bare[1]];
  if (/\{\s*\[native code\]/.test(source)) return undefined;
  const parameters = [""];
  let depth = 0;
  for (const character of source.slice(source.indexOf("(") + 1)) {
    if (")]}".includes(character) && --depth < 0) {
      return parameters.map((text) => text.split("=")[0].trim()).filter((text) => text !== "");
    }
    if (depth === 0 && character === ",") parameters.push("");
    else if (depth === 0) parameters[parameters.length - 1] += character;
    if ("([{".includes(character) && depth++ === 0) parameters[parameters.length - 1] += "…";
  }
}
