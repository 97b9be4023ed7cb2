import { RecentMap } from "../recent_map.ts";

/** The part of an exporter that a trace's link needs. */
interface Destination {
  viewerAddress?(): string | undefined;
}

const REMEMBERED_TRACES = 10_000;

/**
 * The exporters of each trace. A process may have several providers that send to different places.
 */
const destinations = new RecentMap<string, Destination[]>(REMEMBERED_TRACES);

/** Notes where a trace's spans go. The provider of its first span decides. */
export function noteDestination(traceId: string, exporters: Destination[]): void {
  if (!destinations.has(traceId)) destinations.set(traceId, exporters);
}

/** Whether these are the exporters that a trace's spans went to. */
export function isDestination(traceId: string, exporters: Destination[]): boolean {
  return destinations.get(traceId) === exporters;
}

/** The page of a trace that this process records. Undefined if its spans go to no viewer. */
export function traceUrl(traceId: string): string | undefined {
  for (const exporter of destinations.get(traceId) ?? []) {
    const address = exporter.viewerAddress?.();
    if (address) return `${address}/traces/${traceId}`;
  }
}
