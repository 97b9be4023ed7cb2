import { foldLine } from "../../model/search/fold.ts";
import { type Excerpt, excerptOf } from "../../model/search/hit.ts";
import { type FoundTrace, spanOf } from "./open_run.ts";
import { readWhole } from "./open_span.ts";

/** The place in a span that a search hit's link names with `find` and `passage`. */
export async function linkedMatch(
  found: FoundTrace,
  spanId: string,
  { searchParams }: URL,
): Promise<Excerpt | null> {
  const text = foldLine(searchParams.get("find") ?? "");
  if (text === "") return null;
  const passage = Number(searchParams.get("passage"));
  return await readWhole(
    found.trace,
    spanOf(found, spanId),
    (span) => excerptOf(span, text, passage),
  );
}
