import type { VNode } from "preact";
import Connection from "../islands/connection.tsx";
import { readSearch } from "../model/views/addresses.ts";
import SearchField from "../islands/search_field.tsx";
import SignOut from "../islands/sign_out.tsx";

/** The viewer's main pages. */
const SECTIONS = {
  "/": "Traces",
  "/threads": "Threads",
  "/stats": "Trends",
  "/experiments": "Experiments",
};

/** The pages that a search narrows, and the parameters that a new search leaves as they are. */
const SEARCHED: Record<string, string[]> = {
  "/": ["sort", "answers"],
  "/threads": [],
  "/stats": ["period", "by", "sort"],
  "/stats/map": ["period", "graph"],
  "/stats/common": ["period"],
};

export function TopBar(
  { url, hasToken, isReadOnly }: { url: URL; hasToken: boolean; isReadOnly: boolean },
): VNode {
  const { pathname, searchParams } = url;
  const isSearched = Object.hasOwn(SEARCHED, pathname);
  const kept = [...searchParams].filter(([name]) =>
    isSearched && SEARCHED[pathname].includes(name)
  );
  const section = pathname.startsWith("/stats/") ? "/stats" : pathname;
  return (
    <header class="top-bar">
      <a class="skip-link button" href="#main">Skip to the content</a>
      <a class="brand" href="/" aria-label="nodeartifact">
        <img src="/static/favicon.svg" alt="" width="22" height="22" />
        <span>nodeartifact</span>
      </a>
      {url.pathname !== "/sign-in" && (
        <>
          <nav aria-label="Main">
            {Object.entries(SECTIONS).map(([href, name]) => (
              <a key={href} href={href} aria-current={section === href ? "page" : undefined}>
                {name}
              </a>
            ))}
          </nav>
          <Connection hasToken={hasToken} />
          <SearchField
            q={isSearched ? readSearch(searchParams).q : ""}
            path={isSearched ? pathname : "/"}
            kept={kept}
            onList={pathname === "/"}
          />
          {isReadOnly && (
            <span class="badge read-only" title="Signed in with the read token">Read-only</span>
          )}
          {hasToken && <SignOut />}
        </>
      )}
    </header>
  );
}
