import type { VNode } from "preact";
import { Icon } from "../../components/icons.tsx";
import { ThreadTable } from "../../components/list/thread_table.tsx";
import FilterBar from "../../islands/filter_bar.tsx";
import { listAddress, readSearch, type Search } from "../../model/views/addresses.ts";
import type { ThreadList } from "../../model/views/thread_list.ts";
import { type Handlers, HttpError, type PageProps } from "../../server/http/route.ts";
import { findThreads } from "../../server/search/threads.ts";

const PAGE_ROWS = 50;

interface Data extends ThreadList {
  search: Search;
  problem?: string;
}

export const handler: Handlers<Data> = {
  async GET({ req: { signal }, url, state }) {
    state.title = "Threads";
    const search = readSearch(url.searchParams);
    try {
      const list = await findThreads(state.store, { ...search, limit: PAGE_ROWS, signal });
      return { data: { search, ...list } };
    } catch (error) {
      if (!(error instanceof HttpError && error.status === 400)) throw error;
      return { data: { search, threads: [], cursor: null, problem: error.message }, status: 400 };
    }
  },
};

export default function ThreadsPage(
  { data: { search, threads, cursor, problem } }: PageProps<Data>,
): VNode {
  const q = search.q.trim();
  return (
    <main id="main">
      <div class="list-header">
        <h1>Threads</h1>
        <span class="faint truncate">
          {q ? `With a run that matches “${q}”` : "By their latest run"}
        </span>
      </div>
      <div class="toolbar list-toolbar">
        <FilterBar q={problem ? "" : q} path="/threads" params={{}} />
      </div>
      {problem
        ? (
          <div class="callout list-problem" data-status="paused" role="alert">
            <Icon name="warning" />
            <p>{problem}</p>
          </div>
        )
        : threads.length > 0
        ? <ThreadTable threads={threads} />
        : (
          <div class="empty">
            <Icon name="thread" />
            <h2>{q ? "No thread has a run that matches" : "There are no threads yet"}</h2>
            <p>Runs form a thread when they share a thread, session or conversation id.</p>
            <a class="button" href={listAddress(q)}>Go to the traces</a>
          </div>
        )}
      {(search.cursor || cursor) && (
        <nav class="list-pages" aria-label="Pages">
          {search.cursor && (
            <a class="button" href={listAddress(q, null, "/threads")}>
              <Icon name="first" />Newest threads
            </a>
          )}
          {cursor && (
            <a class="button" href={listAddress(q, cursor, "/threads")} rel="next">
              Older threads<Icon name="right" />
            </a>
          )}
        </nav>
      )}
    </main>
  );
}
