import { withParams } from "./addresses.ts";

/** Which runs a page of figures is about. */
export interface PageScope {
  q: string;
  /** The search without its `after:` and `before:`. */
  timeless: string;
  /** This is absent when the search has its own `after:` or `before:`. */
  period?: string;
}

export function statsAddress(
  path: "/stats" | "/stats/map" | "/stats/common",
  { q, period }: Pick<PageScope, "q" | "period">,
  more: Record<string, string | undefined> = {},
): string {
  return withParams(path, { q, period, ...more });
}
