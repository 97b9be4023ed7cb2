/** The addresses of the viewer's pages. */

/** The amounts that the list can be sorted by, in descending order. */
export const SORTS = ["duration", "cost", "tokens"] as const;
export type Sort = typeof SORTS[number];

export interface Search {
  q: string;
  cursor: string | null;
  /** If this is absent, the newest traces come first. */
  sort?: Sort;
  /** Each row also shows its run's answer. */
  answers?: true;
}

export function readSearch(query: URLSearchParams): Search {
  const sort = SORTS.find((sort) => sort === query.get("sort"));
  return {
    q: query.get("q") ?? "",
    cursor: query.get("cursor"),
    ...sort && { sort },
    ...query.has("answers") && { answers: true },
  };
}

/** Adds a query to a path, leaving out the parameters that are empty, zero or false. */
export function withParams(
  path: string,
  params: Record<string, string | number | boolean | null | undefined>,
): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) query.set(name, String(value));
  return query.size > 0 ? `${path}?${query}` : path;
}

export function searchAddress({ q, sort, answers, cursor }: Partial<Search>, path = "/"): string {
  return withParams(path, { q, sort, answers, cursor });
}

export function listAddress(q = "", cursor: string | null = null, path = "/"): string {
  return searchAddress({ q, cursor }, path);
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
