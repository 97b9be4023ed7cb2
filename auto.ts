/**
 * Turns tracing on if the viewer is running, and does nothing if it is not.
 *
 * @example
 * ```ts
 * import "nodeartifact/auto";
 * ```
 *
 * @module
 */
import { enableTracing } from "./tracing/enable_tracing.ts";
import { guarded } from "./tracing/warn.ts";

guarded("start tracing", () => enableTracing());
