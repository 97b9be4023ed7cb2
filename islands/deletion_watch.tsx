import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { DeletedNotice } from "../components/deleted_notice.tsx";
import { follow } from "../components/browser/follow.ts";

/** Says when a trace is deleted, on a page that has no stream of its spans to learn it from. */
export default function DeletionWatch({ traceId }: { traceId: string }): VNode | null {
  const [deleted, setDeleted] = useState(false);
  useEffect(() => follow(`/traces/${traceId}/presence`, "", { end: () => setDeleted(true) }), [
    traceId,
  ]);
  return deleted ? <DeletedNotice what="trace" /> : null;
}
