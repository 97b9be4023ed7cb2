// The host of the viewer in a shared file. It does in the browser what server/http/ does on the
// server: it runs a route's handler, and draws the route's page.
import { render, type VNode } from "preact";
import { compareAddress } from "../components/compare/address.ts";
import { FileBar, FileProblem } from "../components/share/file_bar.tsx";
import { addOverflowTooltips } from "../components/page/overflow_tooltips.ts";
import { DATA_ID } from "../model/share/packing.ts";
import { threadAddress } from "../model/views/addresses.ts";
import { documentTitle, site } from "../model/views/site.ts";
import { HttpError, type PageResult } from "../server/http/route.ts";
import { isInFile, linkTo, scrollToAnchor, urlIn } from "./address.ts";
import { removeDeadLinks } from "./dead_links.ts";
import { FileStore } from "./file_store.ts";
import { answer, hasPage } from "./router.ts";

const store = await FileStore.open(document.getElementById(DATA_ID)!.textContent);
const { subject, records: [first, second] } = store.saved;
const home = subject === "thread"
  ? threadAddress(first.thread ?? "-")
  : subject === "comparison"
  ? compareAddress({ a: first.traceId, b: second.traceId })
  : `/traces/${first.traceId}`;
const root = document.getElementById("shared-page")!;
let visits = 0;

async function fetchInFile(href: RequestInfo | URL): Promise<Response> {
  try {
    return (await answer(store, urlIn(String(href)))).result as Response;
  } catch (error) {
    const { status, message } = asHttpError(error);
    return Response.json({ message }, { status });
  }
}

function asHttpError(error: unknown): HttpError {
  if (error instanceof HttpError) return error;
  console.error(error);
  return new HttpError(500, `This page could not be made: ${error}`);
}

async function pageAt(url: URL): Promise<{ title?: string; page: VNode }> {
  try {
    if (!hasPage(store, url)) throw new HttpError(404, "That page is not in this file.");
    const { route, context, result } = await answer(store, url);
    const Page = route.default!;
    const { data } = result as PageResult<unknown>;
    return { title: context.state.title, page: <Page {...context} data={data} /> };
  } catch (error) {
    return { page: <FileProblem message={asHttpError(error).message} home={home} /> };
  }
}

async function visit(): Promise<void> {
  if (urlIn(location.hash).pathname === "/") history.replaceState(null, "", linkTo(home));
  const [number, url] = [++visits, urlIn(location.hash)];
  delete document.documentElement.dataset.hydrated;
  // The previous page is unmounted first, so that its timers cannot overwrite this page's address.
  render(null, root);
  const shown = await pageAt(url);
  if (number !== visits) return;
  document.title = documentTitle(shown.title);
  scrollTo(0, 0);
  render(
    <>
      <FileBar saved={store.saved} home={home} />
      {shown.page}
    </>,
    root,
  );
  scrollToAnchor(url);
  document.documentElement.dataset.hydrated = "";
}

function navigateFrom(link: string): void {
  const [from, to] = [link, location.href].map(urlIn);
  const isSamePage = from.pathname + from.search === to.pathname + to.search;
  if (!isSamePage || !scrollToAnchor(to)) visit();
}

/**
 * This uses the history, because a sandboxed frame may change that even where it may not follow a
 * link to itself.
 */
function open(href: string): void {
  const from = location.href;
  history.pushState(null, "", href);
  navigateFrom(from);
}

site.canWrite = false;
site.file = { href: linkTo, url: () => urlIn(location.hash), open, fetch: fetchInFile };
removeDeadLinks((url) => hasPage(store, url));
addOverflowTooltips();
addEventListener("hashchange", ({ oldURL }) => navigateFrom(oldURL));
addEventListener("click", (event) => {
  const href = (event.target as Element).closest("a")?.getAttribute("href");
  const isForAnotherTab = event.ctrlKey || event.metaKey || event.shiftKey;
  if (!href || !isInFile(href) || event.defaultPrevented || isForAnotherTab) return;
  event.preventDefault();
  open(href);
});
// A file that was saved again from a browser contains the page that was showing.
root.replaceChildren();
await visit();
document.getElementById("shared-status")!.hidden = true;
