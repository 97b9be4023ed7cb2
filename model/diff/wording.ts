import { counted } from "../text/format.ts";
import { formatPath } from "../text/path.ts";
import type { Diff, Gap } from "./diff.ts";

const MAX_PLACES = 3;

const LOST: Record<Gap["of"], string> = {
  items: "some items of",
  text: "part of the text of",
  keys: "some keys of",
  value: "all of",
};

/** What a diff of shortened values cannot tell, in sentences. Empty for whole values. */
export function partialText({ changes, partial, gaps }: Diff): string {
  if (!partial) return "";
  const places = gaps.slice(0, MAX_PLACES).map(({ path, of }) =>
    `${LOST[of]} ${formatPath(path) || "the value"}`
  );
  if (gaps.length > MAX_PLACES) places.push(counted(gaps.length - MAX_PLACES, "more place"));
  const fromEnd = [...changes, ...gaps].some(({ path }) =>
    path.some((key) => typeof key === "number" && key < 0)
  );
  return [
    "The sender shortened what it recorded, and what it left out may differ too.",
    places.length > 0 && `Not compared: ${new Intl.ListFormat("en-GB").format(places)}.`,
    fromEnd && "Indexes count from the end of a list: -1 is its last item.",
  ].filter(Boolean).join(" ");
}
