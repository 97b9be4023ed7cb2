// Lets a chain, a model, a tool, a retriever, a vector store or embeddings start a trace. Their
// classes are patched to record only the calls made from traced code, so this runs each call of an
// instrumented object as traced code.
import { context } from "@opentelemetry/api";
import type { Fields } from "../fields.ts";
import { isRunnable, traceClassOf } from "../langchain/discovery.ts";
import { EMBEDDING_METHODS, isEmbeddings } from "../langchain/embeddings.ts";
import { markPatched } from "../langchain/patch.ts";
import { isVectorStore, SEARCH_METHODS } from "../langchain/retrievers.ts";
import { runIn } from "../observe/observe.ts";
import { type InstrumentOptions, withScope } from "../scope.ts";
import { guarded } from "../warn.ts";
import { workScope } from "./work.ts";

const CALLS = [
  ...["invoke", "batch", "stream", "streamEvents", "transform", "generate", "_streamIterator"],
  ...["addDocuments", ...SEARCH_METHODS, ...EMBEDDING_METHODS],
];
/** These methods return a new runnable that is built on this one, and that should be traced too. */
const DERIVATIONS = [
  ...["withConfig", "withRetry", "withFallbacks", "pipe", "asRetriever"],
  ...["bindTools", "withStructuredOutput"],
];

const settings = new WeakMap<object, InstrumentOptions>();

/** Whether a value is a LangChain object that has its own kind of span. */
export function isLangChainPart(value: object): boolean {
  return isRunnable(value) || isVectorStore(value) || isEmbeddings(value);
}

/** Traces the calls of `part`, in place. Instrumenting it again replaces its options. */
export function traceStandalone(part: Fields, options: InstrumentOptions): void {
  const isNew = !settings.has(part);
  settings.set(part, options);
  if (!isNew) return;
  traceClassOf(part);
  for (let at = part.bound; isRunnable(at); at = at.bound) traceClassOf(at);
  override(part, CALLS, (call) => {
    const scope = guarded("start a span", () => workScope(settings.get(part)!));
    return scope ? runIn(withScope(context.active(), scope), call) : call();
  });
  override(part, DERIVATIONS, (derive) => {
    const derived = derive();
    if (isRunnable(derived)) traceStandalone(derived, settings.get(part)!);
    return derived;
  });
}

function override(part: Fields, names: string[], around: (call: () => unknown) => unknown): void {
  for (const name of names) {
    if (typeof part[name] !== "function") continue;
    const own = Object.hasOwn(part, name) ? part[name] : undefined;
    const value = function (this: unknown, ...args: unknown[]): unknown {
      // The method is looked up at each call, because the class may be patched later.
      return around(() => (own ?? Object.getPrototypeOf(part)[name]).apply(this, args));
    };
    Reflect.defineProperty(part, name, { configurable: true, writable: true, value });
    markPatched(value);
  }
}
