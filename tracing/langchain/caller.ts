// Patches the `AsyncCaller` through which a model queues and retries its requests.
import { context } from "@opentelemetry/api";
import { EmbeddingSpan } from "../calls/embedding.ts";
import { observe } from "../observe/observe.ts";
import { activeScope } from "../scope.ts";
import { patch } from "./patch.ts";

/** Follows the requests of every model that has the same kind of `caller` as this one. */
export function followCaller({ caller }: { caller?: object }): void {
  const prototype = caller && Object.getPrototypeOf(caller);
  for (const [name, position] of [["call", 0], ["callWithOptions", 1]] as const) {
    patch(prototype, name, (self, args, original) => {
      const scope = activeScope();
      if (!scope) return original.apply(self, args);
      const { call: span } = scope;
      const active = context.active();
      const send = args[position] as (...args: unknown[]) => unknown;
      // With `maxConcurrency`, a queued request would run in the context of the call ahead of it.
      const request = span instanceof EmbeddingSpan
        // LangChain's embeddings return only the vectors, so their tokens can be seen only here.
        ? (...given: unknown[]) =>
          observe(
            { context: active, returned: (response) => span.addResponse(response), threw() {} },
            () => send(...given),
          )
        : context.bind(active, send);
      return original.apply(self, args.with(position, request));
    });
  }
}
