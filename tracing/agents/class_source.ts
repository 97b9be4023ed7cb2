/** What a class's source, as the runtime holds it, tells of its methods. */
export interface ClassSource {
  /** The first line of each method's JSDoc comment. */
  docstrings: Map<string, string>;
  /** The methods that it takes off an emitter or a list again, which knows them by identity. */
  listeners: Set<string>;
}

const DOCUMENTED =
  /\/\*\*((?:[^*]|\*(?!\/))*)\*\/\s*(?:(?:@\w+|public|private|protected|override|async)\s+|\*\s*)*([\w$]+)/g;
const REMOVED = /\b(?:off|remove\w*|unsub\w*|unregister\w*|delete)\([^()]*\bthis\.([\w$]+)\s*[,)]/g;

const sources = new WeakMap<object, ClassSource>();

/** Reads the class that `prototype` belongs to, once. An instance has nothing to tell. */
export function classSource(prototype: object): ClassSource | undefined {
  const Class = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
  if (sources.has(prototype) || typeof Class !== "function") return sources.get(prototype);
  const running = Function.prototype.toString.call(Class);
  const source = {
    docstrings: new Map(
      Array.from(running.matchAll(DOCUMENTED), ([, text, name]) => [name, firstLine(text)]),
    ),
    listeners: new Set(Array.from(running.matchAll(REMOVED), ([, name]) => name)),
  };
  sources.set(prototype, source);
  return source;
}

/** No stand-in for a class can reach these. A compiler may have moved their declarations out of it. */
export function hasPrivateStatics(Class: object): boolean {
  const source = Function.prototype.toString.call(Class);
  const declared = new Set(source.match(/(?<![.\w])#[\w$]+/g));
  return /\bstatic\s*(?:\w+\s*)?\*?\s*#/.test(source) ||
    (source.match(/(?<=\.)#[\w$]+/g) ?? []).some((name) => !declared.has(name));
}

function firstLine(comment: string): string {
  return /^[\s*]*(?:@|(.*))/.exec(comment)![1]?.trim() ?? "";
}
