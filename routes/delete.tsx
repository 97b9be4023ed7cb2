import type { VNode } from "preact";
import { listAddress, threadAddress } from "../model/views/addresses.ts";
import { counted, formatCount } from "../model/text/format.ts";
import { traceTitle } from "../model/trace/title.ts";
import { deleteSelection, type DeletionPreview, previewDeletion } from "../server/deletion.ts";
import { FORM_PAGE_HEADERS, requireFullAccess } from "../server/http/guards.ts";
import { seeOther } from "../server/http/redirect.ts";
import type { Handlers, PageProps } from "../server/http/route.ts";

export const handler: Handlers<DeletionPreview> = {
  async GET({ url, state }) {
    requireFullAccess({ state });
    state.title = "Delete";
    return { data: await previewDeletion(state.store, url), headers: FORM_PAGE_HEADERS };
  },

  async POST({ url, state }) {
    await deleteSelection(state.store, url);
    return seeOther("/");
  },
};

export default function Delete(
  { data: { count, examples, asOf }, url }: PageProps<DeletionPreview>,
): VNode {
  const query = new URLSearchParams(url.search);
  query.set("asOf", String(asOf));
  const [thread, q] = [query.get("thread"), query.get("q")];
  const back = thread !== null
    ? threadAddress(thread)
    : q !== null
    ? listAddress(q)
    : count > 0
    ? `/traces/${examples[0].traceId}`
    : "/";
  const traces = counted(count, "trace");
  return (
    <main id="main" class="dialog-page">
      <form method="post" action={`/delete?${query}`}>
        <h1>{count === 0 ? "Nothing to delete" : `Delete ${traces}?`}</h1>
        <p class="muted">
          {thread !== null && (
            <>
              The whole thread <code>{thread}</code>.{" "}
            </>
          )}
          {q !== null && (
            <>
              All that matches <code>{q}</code>.{" "}
            </>
          )}
          Spans, messages and notes are removed for good.
        </p>
        {count > 0 && (
          <ul>
            {examples.map((trace) => (
              <li key={trace.traceId} class="truncate">{traceTitle(trace)}</li>
            ))}
            {count > examples.length && (
              <li class="faint">and {formatCount(count - examples.length)} more</li>
            )}
          </ul>
        )}
        <div class="choices">
          <a class="button" href={back} autofocus>Cancel</a>
          {count > 0 && <button type="submit" class="button destroy">Delete {traces}</button>}
        </div>
      </form>
    </main>
  );
}
