import type { VNode } from "preact";
import type { Results } from "../model/views/results.ts";
import TraceList from "../islands/trace_list.tsx";
import type { Handlers, PageProps } from "../server/http/route.ts";
import { listResults } from "../server/viewer/list_results.ts";

export const handler: Handlers<Results> = {
  async GET(ctx) {
    const results = await listResults(ctx);
    ctx.state.title = results.search.q || "Traces";
    return { data: results, status: results.problem ? 400 : 200 };
  },
};

export default function ListPage({ data, url, state }: PageProps<Results>): VNode {
  return (
    <main id="main" class="list-page">
      <TraceList
        initial={data}
        receiver={{ origin: url.origin, needsToken: !state.access.isOpen }}
      />
    </main>
  );
}
