import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { DeletedNotice } from "../components/deleted_notice.tsx";
import { follow } from "./live/follow.ts";

/** Says when a trace is deleted, on a page that has no stream of its spans to learn it from. */
export default function DeletionWatch({ traceId }: { traceId: string }): VNode | null {
  const [deleted, setDeleted] = useState(false);
  useEffect(() => {
    let stop: () => void;
    function watch(): void {
      stop = follow(`/traces/${traceId}/presence`, "", {
        end: () => setDeleted(true),
        idle: () => addEventListener("focus", watch, { once: true }),
      });
    }
    watch();
    return () => {
      stop();
      removeEventListener("focus", watch);
    };
  }, [traceId]);
  return deleted ? <DeletedNotice what="trace" /> : null;
}
