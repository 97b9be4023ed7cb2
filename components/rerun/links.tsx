import type { VNode } from "preact";
import { spanAddress } from "../../model/views/addresses.ts";
import { site } from "../../model/views/site.ts";

export function SaveAsTest(selected: { trace: string } | { thread: string }): VNode {
  return (
    <a class="button quiet" href={`/test?${new URLSearchParams(selected)}#download`}>
      Save as test
    </a>
  );
}

/** For a model call whose prompt was recorded. */
export function CallLinks({ traceId, spanId }: { traceId: string; spanId: string }): VNode {
  const address = spanAddress(traceId, spanId);
  return (
    <>
      <a class="button" href={`${address}/request`}>Copy as request</a>
      {site.canWrite && <a class="button" href={`${address}/try`}>Try</a>}
    </>
  );
}
