/** The addresses of the viewer's pages. */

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

export function threadAddress(thread: string): string {
  const id = encodeURIComponent(thread.toWellFormed());
  // A browser reads these two as folders, however they are escaped.
  return id === "." || id === ".." ? `/threads/-?id=${id}` : `/threads/${id}`;
}
