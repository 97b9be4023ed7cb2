// Finds the LangChain classes that the application really uses. Importing them is not enough: in a
// bundle, from JSR or beside a second copy of @langchain/core, an import gives other classes or
// none. So `Runnable` is reached through a live object, and patched to report each subclass that is
// called.
import { readFileSync } from "node:fs";
import { createRequire, Module } from "node:module";
import { fileURLToPath } from "node:url";
import { deno } from "../env.ts";
import type { Fields } from "../fields.ts";
import { guarded } from "../warn.ts";
import { traceEmbeddings } from "./embeddings.ts";
import { isModel, traceModelClass } from "./models.ts";
import { nearestOwnerOf, ownerOf, patch } from "./patch.ts";
import { isRetriever, traceRetrieverClass, traceVectorStore } from "./retrievers.ts";
import { hideStep, isLangGraphInternal, traceRunnableClass, traceRunnables } from "./runnables.ts";
import { traceAsTool, traceToolClass, traceToolNode } from "./tools.ts";

/** `Runnable`'s method that every model call passes through before it does any work. */
const SPLIT_OPTIONS = "_separateRunnableConfigFromCallOptions";

/**
 * These classes can be called without going through `Runnable`, so they are loaded by name. Each
 * row has the class, its package under `@langchain`, its entry point, and its CommonJS file.
 */
const INSTALLED_CLASSES = [
  ["StructuredTool", "core", "/tools", "tools/index.cjs"],
  ["BaseRetriever", "core", "/retrievers", "retrievers/index.cjs"],
  ["VectorStore", "core", "/vectorstores", "vectorstores.cjs"],
  ["OpenAIEmbeddings", "openai", "", "embeddings.cjs"],
];
/** Matches the folder of a LangChain package in the path of a CommonJS file. */
const COMMONJS_PACKAGE = /^.*@langchain[\\/](\w+)[\\/]dist[\\/](?=.*\.cjs$)/;

const seenClasses = new WeakSet<object>();
/** The `Runnable` prototypes that have been patched. */
const seenCopies = new WeakSet<object>();
/** The `Runnable` prototypes whose `StructuredTool` has been patched too. */
const copiesWithTools = new WeakSet<object>();
const seenBuilders = new WeakSet<object>();
let searched = false;

/** Whether a value is a LangChain runnable: a model, a tool, a retriever, a chain or a graph. */
export function isRunnable(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && SPLIT_OPTIONS in value;
}

/**
 * Patches the class of `value`, and the runnables of the copy of LangChain that it comes from. The
 * patches record a call only when traced code makes it.
 */
export function traceClassOf(value: unknown): void {
  guarded("trace LangChain's classes", () => {
    if (!isRunnable(value)) {
      traceVectorStore(value);
      return traceEmbeddings(value);
    }
    if (value.lg_is_pregel) hideRouters(value.builder);
    if (seenClasses.has(Object.getPrototypeOf(value))) return;
    seenClasses.add(Object.getPrototypeOf(value));
    const runnable = ownerOf(value, SPLIT_OPTIONS)!;
    if (!seenCopies.has(runnable)) traceLangChainCopy(runnable);
    if (isModel(value)) traceModelClass(value);
    else if (traceToolClass(value)) copiesWithTools.add(runnable);
    else if (isRetriever(value)) traceRetrieverClass(value);
    else if (isLangGraphInternal(value)) traceLangGraphClass(value);
    else traceRunnableClass(value);
  });
}

function traceLangChainCopy(runnable: object): void {
  seenCopies.add(runnable);
  for (const name of [SPLIT_OPTIONS, "stream", "transform", "toJSON"]) {
    traceClassOnCall(ownerOf(runnable, name), name);
  }
  guarded("trace plain runnables", () => traceRunnables(runnable, traceClassOf));
  guarded("trace the tools that asTool() makes", () => traceAsTool(runnable));
}

/**
 * Patches a LangGraph class. A `ToolNode` that user code calls directly shares a base class with
 * the nodes, so it is found through that class's `invoke`.
 */
function traceLangGraphClass(runnable: object): void {
  if ("func" in runnable) traceClassOnCall(nearestOwnerOf(runnable, "invoke"), "invoke");
  traceToolNode(runnable);
}

function traceClassOnCall(owner: object | undefined, name: string): void {
  patch(owner, name, (self, args, original) => {
    traceClassOf(self);
    return original.apply(self, args);
  });
}

/** LangGraph makes a lambda of each router function. The diagram already shows what it chose. */
function hideRouters(builder: Fields | undefined): void {
  if (!builder || seenBuilders.has(builder)) return;
  seenBuilders.add(builder);
  for (const routers of Object.values<Fields>(builder.branches ?? {})) {
    for (const { path } of Object.values(routers)) if (path?.func) hideStep(path);
  }
}

/** Whether calls of any tool from the same copy of LangChain as `graph` are already traced. */
export function toolsAreTraced(graph: object): boolean {
  return copiesWithTools.has(ownerOf(graph, SPLIT_OPTIONS) ?? graph);
}

/**
 * Patches the copies of LangChain that can be loaded by name, once the application has loaded one.
 */
export function traceInstalledClasses(): void {
  if (searched || !("lc_block_translators_registry" in globalThis)) return;
  searched = true;
  const load = createRequire("/");
  const required = new Map(
    Object.keys(load.cache).flatMap((path) => {
      const [folder, name] = COMMONJS_PACKAGE.exec(path) ?? [];
      return folder ? [[folder, name]] : [];
    }),
  );
  for (const [className, name, entry, file] of INSTALLED_CLASSES) {
    const traceClassFrom = async (read: () => Fields | Promise<Fields>): Promise<void> => {
      try {
        // The module is loaded synchronously if possible, so that the call about to be made is
        // traced.
        const module = read();
        const exports = module instanceof Promise ? await module : module;
        traceClassOf(Object.create(exports[className].prototype));
      } catch {
        // No copy is installed under that name, as in a bundle. Live objects lead to it instead.
      }
    };
    for (const [folder, found] of required) {
      if (found === name) void traceClassFrom(() => load(folder + file));
    }
    // The name is not a literal, or a bundler or JSR would make LangChain a dependency.
    void traceClassFrom(() => loadEsModule(import.meta.resolve(`@langchain/${name}${entry}`)));
  }
}

/**
 * Loads the same instance of an ES module as `import` does. Before Node 20.19 it returns a promise.
 */
function loadEsModule(url: string): Fields | Promise<Fields> {
  const path = fileURLToPath(url);
  if (deno) return createRequire(url)(path);
  try {
    // This is the last step of `require()`. A runner such as tsx hooks the earlier ones, and would
    // compile a second copy whose classes the application does not use.
    const module: Fields = new Module(path);
    module._compile(readFileSync(path, "utf8"), path, "module");
    return module.exports;
  } catch {
    return import(/* webpackIgnore: true */ /* @vite-ignore */ url);
  }
}
