import { types } from "node:util";

/** What can be read from a function's source code. */
export interface MethodSource {
  /**
   * The parameters' names. Defaults are left out, since they may hold secrets. A destructured
   * parameter is `{…}` or `[…]`.
   */
  parameters?: string[];
  /**
   * Whether the function returns a stored value, which may be a promise that other code also holds.
   */
  mayShareResult: boolean;
}

const MAX_SOURCE_LENGTH = 20_000;
/** Matches `return this.ready`, `return this.ready ??= …`, `return jobs[id]` and `return jobs.get(id)`. */
const RETURNS_VARIABLE =
  /(?:\breturn|^[^{]*=>)\s*\(?[\w$.#]+(?:\[[^\]]*\]|\.get\([^()]*\))?\s*(?:[;}]|$|\?\?|\|\||=[^=>])/;
const STRINGS_AND_COMMENTS = /(["'`])(?:\\.|(?!\1)[^\\])*\1|\/\*[^]*?\*\/|\/\/.*/g;

const sources = new WeakMap<object, MethodSource>();

/** Reads a function's source, and caches the result. */
export function methodSource(method: object): MethodSource {
  let source = sources.get(method);
  if (!source) {
    const code = Function.prototype.toString.call(method).slice(0, MAX_SOURCE_LENGTH)
      .replace(STRINGS_AND_COMMENTS, "");
    const mayShareResult = !types.isAsyncFunction(method) && RETURNS_VARIABLE.test(code);
    sources.set(method, source = { parameters: parameterNames(code), mayShareResult });
  }
  return source;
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
