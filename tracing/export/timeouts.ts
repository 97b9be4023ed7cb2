import { readPositiveEnv } from "../env.ts";

/** How long a silent receiver may keep a process that has nothing else to do from ending. */
const EXIT_TIMEOUT_MS = 1800;

/** How long each step of a request may take: connecting, the handshake, a write, the answer. */
export function exportTimeoutMs(): number {
  return Math.min(
    readPositiveEnv("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "OTEL_EXPORTER_OTLP_TIMEOUT") ?? 10_000,
    readPositiveEnv("OTEL_BSP_EXPORT_TIMEOUT") ?? Infinity,
  );
}

/** The shorter timeout at exit. A receiver whose last answer took `latencyMs` gets twice that. */
export function exitTimeoutMs(latencyMs = 0): number {
  return Math.min(Math.max(EXIT_TIMEOUT_MS, 2 * latencyMs), exportTimeoutMs());
}
