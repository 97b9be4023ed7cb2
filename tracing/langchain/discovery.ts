// Finds the model and tool classes that the application really uses. An import cannot: in a bundle,
// from JSR or beside a second copy of @langchain/core it gives other classes, or none. So each
// copy's `Runnable`, reached through any object of that copy, is made to report its subclasses.
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { guarded } from "../warn.ts";
import { isModel, traceModelClass } from "./models.ts";
import { ownerOf, patch } from "./patch.ts";
import { toolBaseOf, traceAsTool, traceToolClass } from "./tools.ts";

/** `Runnable`'s method that every model call passes through before it does any work. */
const SPLIT_OPTIONS = "_separateRunnableConfigFromCallOptions";
/** Not a literal in the call, or a bundler or JSR would make LangChain a dependency. */
const TOOLS_MODULE = ["@langchain", "core", "tools"].join("/");
const COMMONJS_CORE = /@langchain[\\/]core[\\/]dist[\\/]runnables[\\/]base\.cjs$/;

const seenClasses = new WeakSet<object>();
/** The `Runnable` prototypes that have been patched. */
const seenCopies = new WeakSet<object>();
/** Those whose `StructuredTool` has been found. */
const copiesWithTools = new WeakSet<object>();
let searched = false;

/** Whether a value is a LangChain runnable: a model, a tool, a chain or a graph. */
export function isRunnable(value: unknown): value is object {
  return typeof value === "object" && value !== null && SPLIT_OPTIONS in value;
}

/**
 * From now on, traces the models and tools of the copy of LangChain that `value` comes from.
 * They are recorded only when traced code calls them.
 */
export function adopt(value: unknown): void {
  guarded("trace LangChain's models and tools", () => {
    if (!isRunnable(value) || seenClasses.has(Object.getPrototypeOf(value))) return;
    seenClasses.add(Object.getPrototypeOf(value));
    const runnable = ownerOf(value, SPLIT_OPTIONS)!;
    if (!seenCopies.has(runnable)) adoptCopy(runnable);
    if (isModel(value)) traceModelClass(value);
    if (traceToolClass(value)) copiesWithTools.add(runnable);
  });
}

function adoptCopy(runnable: object): void {
  seenCopies.add(runnable);
  for (const name of [SPLIT_OPTIONS, "stream", "transform", "toJSON"]) {
    patch(ownerOf(runnable, name), name, (self, args, original) => {
      adopt(self);
      return original.apply(self, args);
    });
  }
  guarded("trace the tools that asTool() makes", () => traceAsTool(runnable));
}

/** Whether a runnable is one whose own calls get spans: a chat model or a tool. */
export function isModelOrTool(runnable: object): boolean {
  return isModel(runnable) || toolBaseOf(runnable) !== undefined;
}

/** Whether calls of any tool from the same copy of LangChain as `graph` are already traced. */
export function toolsAreTraced(graph: object): boolean {
  return copiesWithTools.has(ownerOf(graph, SPLIT_OPTIONS) ?? graph);
}

/** Adopts the copies of LangChain that can be reached by name, once the application has loaded one. */
export function adoptInstalled(): void {
  if (searched || !("lc_block_translators_registry" in globalThis)) return;
  searched = true;
  try {
    const load = createRequire("/");
    const adoptTools = (path: string): void =>
      adopt(Object.create(load(path).StructuredTool.prototype));
    for (const path of Object.keys(load.cache).filter((path) => COMMONJS_CORE.test(path))) {
      adoptTools(path.replace(/runnables.base\.cjs$/, "tools/index.cjs"));
    }
    // Synchronous, unlike `import()`, so that the call about to be made is not missed.
    adoptTools(fileURLToPath(import.meta.resolve(TOOLS_MODULE)));
  } catch {
    // No copy is installed under that name, as in a bundle. Live objects lead to it instead.
  }
}
