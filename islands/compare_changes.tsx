import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { DiffView } from "../components/values/diff_view.tsx";
import type { Diff } from "../model/diff/diff.ts";
import { parseJson } from "../model/text/json.ts";

const ONLY_IN = { added: "only in B", removed: "only in A", changed: undefined };

/** The changes from A's value to B's. They come as JSON text, which keeps long integers exact. */
export default function CompareChanges({ diff }: { diff: string }): JSX.Element {
  const parsed = useMemo(() => parseJson(diff) as Diff, [diff]);
  return <DiffView diff={parsed} remark={({ kind }) => ONLY_IN[kind]} />;
}
