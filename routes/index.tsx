import type { VNode } from "preact";
import type { Results } from "../model/views/results.ts";
import TraceList from "../islands/trace_list.tsx";
import type { Handlers, PageProps } from "../server/http/route.ts";
import { listResults } from "../server/viewer/list_results.ts";

interface Data {
  title: string;
  results: Results;
}

export const handler: Handlers<Data> = {
  async GET(ctx) {
    const results = await listResults(ctx);
    const data = { title: results.search.q || "Traces", results };
    return { data, status: results.problem ? 400 : 200 };
  },
};

export default function ListPage({ data, url, state }: PageProps<Data>): VNode {
  return (
    <main id="main" class="list-page">
      <TraceList
        initial={data.results}
        receiver={{ origin: url.origin, needsToken: !state.access.isOpen }}
      />
    </main>
  );
}
