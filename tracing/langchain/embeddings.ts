// Gives each call of an embedding model a span. Its base class has no methods, so each class is
// patched when an object of it is first seen.
import { EmbeddingSpan } from "../calls/embedding.ts";
import { type Fields, firstText } from "../fields.ts";
import { traceCall } from "../observe/observe.ts";
import { activeScope, type Scope } from "../scope.ts";
import { followCaller } from "./caller.ts";
import { type Method, nearestOwnerOf, patch } from "./patch.ts";

/** The methods of LangChain's `EmbeddingsInterface`. */
export const EMBEDDING_METHODS = ["embedQuery", "embedDocuments"];

/** Whether a value is an embedding model. */
export function isEmbeddings(value: unknown): value is object {
  return typeof value === "object" && value !== null &&
    EMBEDDING_METHODS.every((name) => name in value);
}

/** Patches the class of an embedding model. Does nothing to any other value. */
export function traceEmbeddings(value: unknown): void {
  if (!isEmbeddings(value)) return;
  for (const name of EMBEDDING_METHODS) patch(nearestOwnerOf(value, name), name, embed);
}

function embed(embeddings: Fields, args: unknown[], original: Method): unknown {
  return traceCall(() => {
    const scope = activeScope();
    if (!scope || scope.call?.callee === embeddings) return undefined;
    // A wrapper such as a cache gets no span. The model inside it does.
    const wrapped = Object.values(embeddings).filter(isEmbeddings);
    wrapped.forEach(traceEmbeddings);
    if (wrapped.length > 0) return undefined;
    followCaller(embeddings);
    const start = {
      callee: embeddings,
      model: firstText(embeddings.model, embeddings.modelName),
      // Only OpenAI's classes are recognised. Other providers' models are priced by their names.
      provider: "embeddingWithRetry" in embeddings && "clientConfig" in embeddings
        ? "azureOpenAIApiVersion" in embeddings ? "azure.ai.openai" : "openai"
        : undefined,
      input: args[0],
    };
    const describe = (on: Scope): EmbeddingSpan => new EmbeddingSpan(on, start);
    const span = describe(scope);
    span.intercept = scope.rerun?.embeddings({ isList: Array.isArray(args[0]), describe });
    return span;
  }, () => original.apply(embeddings, args));
}
