/** The addresses of the viewer's pages. */

export interface Search {
  q: string;
  cursor: string | null;
}

export function readSearch(query: URLSearchParams): Search {
  return { q: query.get("q") ?? "", cursor: query.get("cursor") };
}

export function listAddress(q = "", cursor: string | null = null, path = "/"): string {
  const query = new URLSearchParams();
  if (q) query.set("q", q);
  if (cursor) query.set("cursor", cursor);
  return query.size > 0 ? `${path}?${query}` : path;
}

export function timelineAddress(traceId: string, spanId?: string): string {
  return `/traces/${traceId}/timeline${spanId ? `?span=${spanId}` : ""}`;
}

export function spanAddress(traceId: string, spanId: string): string {
  return `/traces/${traceId}/spans/${spanId}`;
}

/** `from` is the number of the first run to show, and `run` the id of a trace that must show. */
export function threadAddress(
  thread: string,
  place: { from?: number; run?: string } = {},
  suffix = "",
): string {
  const query = new URLSearchParams(Object.entries(place).map(([name, at]) => [name, String(at)]));
  // Browsers and proxies read "." and ".." as folders, however they and the slashes are escaped.
  if (/(?:^|\/)\.\.?(?:\/|$)/.test(thread)) query.set("id", thread);
  const path = `/threads/${query.has("id") ? "-" : encodeURIComponent(thread.toWellFormed())}`;
  return path + suffix + (query.size > 0 ? `?${query}` : "") +
    (place.run ? `#run-${place.run}` : "");
}
