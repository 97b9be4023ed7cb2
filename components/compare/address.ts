import { withParams } from "../../model/views/addresses.ts";

/** The address of a comparison, or of the picker while a run is missing. */
export function compareAddress(
  query: { a?: string; b?: string; row?: number; q?: string; cursor?: string },
): string {
  return withParams("/compare", query);
}
