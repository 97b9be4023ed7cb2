// On Deno, the first `import()` of a module leaves its caller's asynchronous context in place for
// whatever the runtime starts next. The next test would then begin inside this rerun.
import { AsyncLocalStorage } from "node:async_hooks";
import { deno } from "../../tracing/env.ts";
import type { Fields } from "../../tracing/fields.ts";

const inFirstContext = AsyncLocalStorage.snapshot();
let emptyModules = 0;

/** The name is not a literal, or a bundler or JSR would make LangChain a dependency. */
function load(name: string): Promise<Fields> {
  return inFirstContext(() => import(/* webpackIgnore: true */ /* @vite-ignore */ name));
}

/** A module of the application's own LangChain. */
export function langChain(entry: string): Promise<Fields> {
  return load(`@langchain/${entry}`);
}

/**
 * Clears the context that an `import()` in the work left behind, by another import outside the
 * rerun.
 */
export async function restoreContext(): Promise<void> {
  if (deno) await load(`data:text/javascript,//${emptyModules++}`);
}
