import { context, createContextKey, ROOT_CONTEXT } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";

const PROBE = createContextKey("nodeartifact probe");

let ensured = false;

/**
 * Registers a context manager, which spans need in order to nest, unless the application has one.
 */
export function ensureContextManager(): void {
  if (ensured) return;
  ensured = true;
  const probe = ROOT_CONTEXT.setValue(PROBE, true);
  if (context.with(probe, () => context.active().getValue(PROBE))) return;
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
}
