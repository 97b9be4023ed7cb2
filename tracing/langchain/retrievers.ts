// Gives each search of a retriever or a vector store a span. Internals: `_getRelevantDocuments`.
import { context } from "@opentelemetry/api";
import { RetrievalSpan } from "../calls/retrieval.ts";
import type { Fields } from "../fields.ts";
import { type Observer, traceCall } from "../observe/observe.ts";
import { activeScope } from "../scope.ts";
import { traceEmbeddings } from "./embeddings.ts";
import { type Method, nearestOwnerOf, patch } from "./patch.ts";

const BY_VECTOR = "similaritySearchVectorWithScore";
const RETRIEVE = "_getRelevantDocuments";

/** The ways to search a vector store. */
export const SEARCH_METHODS = [
  "similaritySearch",
  "similaritySearchWithScore",
  "maxMarginalRelevanceSearch",
  BY_VECTOR,
];

/** Whether a runnable is a retriever. */
export function isRetriever(runnable: object): boolean {
  return RETRIEVE in runnable;
}

/** Whether a value is a vector store. */
export function isVectorStore(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && "asRetriever" in value &&
    "similaritySearchWithScore" in value;
}

/** Patches the class of a retriever. */
export function traceRetrieverClass(retriever: object): void {
  // A class may be discovered during its first `invoke`, so the inner method is patched to catch
  // that.
  patch(nearestOwnerOf(retriever, RETRIEVE), RETRIEVE, retrieve);
  patch(nearestOwnerOf(retriever, "invoke"), "invoke", retrieve);
}

/** Patches the class of a vector store, and that of its embeddings. Does nothing to any other value. */
export function traceVectorStore(value: unknown): void {
  if (!isVectorStore(value)) return;
  traceEmbeddings(value.embeddings);
  for (const name of SEARCH_METHODS) {
    patch<Fields>(
      nearestOwnerOf(value, name),
      name,
      (store, args, original) =>
        traceCall(() => startSearch(store, name, args), () => original.apply(store, args)),
    );
  }
}

function retrieve(retriever: Fields, args: unknown[], original: Method): unknown {
  return traceCall(() => {
    const scope = activeScope();
    if (!scope || scope.call?.callee === retriever) return undefined;
    for (const field of Object.values(retriever)) {
      traceVectorStore(field);
      traceEmbeddings(field);
    }
    const { vectorStore, k: count, filter } = retriever;
    const isOfStore = "_vectorstoreType" in retriever;
    return new RetrievalSpan(scope, {
      callee: retriever,
      // The inner method gets a callback manager in the place of the config.
      config: "handleRetrieverEnd" in Object(args[1]) ? undefined : args[1],
      source: isOfStore ? storeName(vectorStore) : retriever.getName(),
      query: args[0],
      count,
      filter,
    });
  }, () => original.apply(retriever, args));
}

function startSearch(store: Fields, method: string, args: unknown[]): Observer | undefined {
  const scope = activeScope();
  if (!scope) return undefined;
  traceVectorStore(store);
  const { call } = scope;
  // A store's retriever calls the store's search methods, which call each other. They share one
  // span.
  const callee: Fields | undefined = call?.callee;
  const isSame = callee === store ||
    (callee?.vectorStore === store && "_vectorstoreType" in callee);
  if (call instanceof RetrievalSpan && isSame) {
    return { context: context.active(), returned: (found) => call.addScores(found), threw() {} };
  }
  const [query, second, third] = args;
  const { k: count = second, filter = third }: Fields = Object(second);
  return new RetrievalSpan(scope, {
    callee: store,
    source: storeName(store),
    query: method === BY_VECTOR ? undefined : query,
    count,
    filter,
    hasScores: method.endsWith("WithScore"),
  });
}

function storeName(store: Fields): string {
  return Object(store.constructor).lc_name?.() ?? store.constructor.name;
}
