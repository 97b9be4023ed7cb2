import type { VNode } from "preact";
import Connection from "../islands/connection.tsx";
import { readSearch } from "../model/views/addresses.ts";
import SearchField from "../islands/search_field.tsx";
import SignOut from "../islands/sign_out.tsx";

/** The viewer's main pages. */
const SECTIONS = [{ href: "/", name: "Traces" }, { href: "/experiments", name: "Experiments" }];

export function TopBar(
  { url, hasToken, isReadOnly }: { url: URL; hasToken: boolean; isReadOnly: boolean },
): VNode {
  const onList = url.pathname === "/";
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
            {SECTIONS.map(({ href, name }) => (
              <a key={href} href={href} aria-current={url.pathname === href ? "page" : undefined}>
                {name}
              </a>
            ))}
          </nav>
          <Connection hasToken={hasToken} />
          <SearchField q={onList ? readSearch(url.searchParams).q : ""} onList={onList} />
          {isReadOnly && (
            <span class="badge read-only" title="Signed in with the read token">Read-only</span>
          )}
          {hasToken && <SignOut />}
        </>
      )}
    </header>
  );
}
