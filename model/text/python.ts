// Python SDKs write some values with `str()`, where others write JSON.

const TOKEN = /\s*('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|<[^>]*>|[\w.+-]+[=(]?|\S)/sy;
const ESCAPE = /\\(x\w{2}|u\w{4}|U\w{8}|.)/gs;
const ESCAPED = new Map([["n", "\n"], ["r", "\r"], ["t", "\t"]]);
const CONSTANTS = new Map([["None", null], ["True", true], ["False", false]]);
const CLOSERS = new Map([["(", ")"], ["[", "]"], ["{", "}"]]);

/**
 * Reads the Python value that a text starts with, or gives `undefined` if it is cut off. A tuple
 * becomes a list, and an object such as `Interrupt(id='a')` becomes a record of its arguments.
 *
 * @example
 * parsePython("{'cache_read': 9000, 'audio': None}"); // { cache_read: 9000, audio: null }
 */
export function parsePython(text: string): unknown {
  if (text === "") return undefined;
  let at = 0;
  const next = (): string => {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(text)?.[1];
    if (token === undefined) throw new RangeError("The value is cut off.");
    at = TOKEN.lastIndex;
    return token;
  };

  const value = (token: string): unknown => {
    if (/^['"]/.test(token)) return token.slice(1, -1).replace(ESCAPE, unescape);
    const closer = CLOSERS.get(token.at(-1)!);
    if (closer) return items(closer);
    if (CONSTANTS.has(token)) return CONSTANTS.get(token);
    return Number.isFinite(Number(token)) ? Number(token) : token;
  };

  const items = (closer: string): unknown => {
    const listed: unknown[] = [];
    const named: [unknown, unknown][] = [];
    for (let token = next(); token !== closer; token = next()) {
      if (token === ":") named.push([listed.pop(), value(next())]);
      else if (/^\w+=$/.test(token)) named.push([token.slice(0, -1), value(next())]);
      else if (token !== ",") listed.push(value(token));
    }
    const isRecord = named.length > 0 || (closer === "}" && listed.length === 0);
    return isRecord ? Object.fromEntries(named) : listed;
  };

  try {
    return value(next());
  } catch (error) {
    // The stack overflow of a value that is nested too deeply is a RangeError too.
    if (!(error instanceof RangeError)) throw error;
  }
}

function unescape(_: string, code: string): string {
  return code.length > 1
    ? String.fromCodePoint(parseInt(code.slice(1), 16))
    : ESCAPED.get(code) ?? code;
}
