import { readFileSync } from "node:fs";
import { deno } from "../env.ts";

/** What can be read from a class's source code. */
export interface ClassSource {
  /** The first line of each method's JSDoc comment. */
  docstrings: Map<string, string>;
  /**
   * The methods that the class passes to `off()` or the like. They are removed by identity, so a
   * wrapper would never be removed.
   */
  listeners: Set<string>;
}

const DOCUMENTED =
  /\/\*\*((?:[^*]|\*(?!\/))*)\*\/\s*(?:(?:@\w+|public|private|protected|override|async)\s+|\*\s*)*([\w$]+)/g;
const REMOVED = /\b(?:off|remove\w*|unsub\w*|unregister\w*|delete)\([^()]*\bthis\.([\w$]+)\s*[,)]/g;

const sources = new WeakMap<object, ClassSource>();

/**
 * Reads the source of the class that `prototype` belongs to, once. Returns `undefined` for an
 * instance.
 */
export function classSource(prototype: object): ClassSource | undefined {
  const Class = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
  if (sources.has(prototype) || typeof Class !== "function") return sources.get(prototype);
  const running = Function.prototype.toString.call(Class);
  const written = running.includes("/**") ? running : writtenSource(Class.name);
  const source = {
    docstrings: new Map(
      Array.from(written.matchAll(DOCUMENTED), ([, text, name]) => [name, firstLine(text)]),
    ),
    listeners: new Set(Array.from(running.matchAll(REMOVED), ([, name]) => name)),
  };
  sources.set(prototype, source);
  return source;
}

/**
 * Whether a class has `static #private` members, which a proxy of it could not reach. A compiler
 * may have moved their declarations out of the class.
 */
export function hasPrivateStatics(Class: object): boolean {
  const source = Function.prototype.toString.call(Class);
  const declared = new Set(source.match(/(?<![.\w])#[\w$]+/g));
  return /\bstatic\s*(?:\w+\s*)?\*?\s*#/.test(source) ||
    (source.match(/(?<=\.)#[\w$]+/g) ?? []).some((name) => !declared.has(name));
}

/**
 * Deno strips comments from the code that it runs, so this looks for the class in the source files
 * on the stack. If two classes there have its name, neither is used.
 */
function writtenSource(name: string): string {
  if (!deno || !/^\w+$/.test(name)) return "";
  const declaration = new RegExp(String.raw`^([ \t]*)[\w@ ]*\bclass ${name}\b.*\n[^]*?^\1\}`, "gm");
  const files = new Set(new Error().stack?.match(/file:\S+?\.[cm]?tsx?(?=:\d)/g));
  const found = [...files].flatMap((file) => readIfAllowed(new URL(file)).match(declaration) ?? []);
  return found.length === 1 ? found[0] : "";
}

function readIfAllowed(path: URL): string {
  // Reading without the permission would stop the program at a prompt.
  if (deno?.permissions.querySync({ name: "read", path }).state !== "granted") return "";
  try {
    return readFileSync(path, "utf8");
  } catch {
    // A compiled program does not carry its files.
    return "";
  }
}

function firstLine(comment: string): string {
  return /^[\s*]*(?:@|(.*))/.exec(comment)![1]?.trim() ?? "";
}
