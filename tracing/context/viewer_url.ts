import { RecentMap } from "../recent_map.ts";

/** An exporter, as far as links need it. */
interface Destination {
  viewerAddress?(): string | undefined;
}

const REMEMBERED_TRACES = 10_000;

/** By trace, because a process may have several providers that send to different places. */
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
