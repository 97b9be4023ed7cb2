import type { VNode } from "preact";
import { TopBar } from "../components/top_bar.tsx";
import WholePage from "../islands/page_setup.tsx";
import { site } from "../model/views/site.ts";
import type { AppProps, ErrorProps } from "../server/http/route.ts";

/** A page names itself with `title` in its data, and renders one `<main id="main">`. */
export default function App(
  { Component, data, error, url, state }: AppProps & Partial<ErrorProps>,
): VNode {
  const title = error ? `Error ${error.status}` : (data as { title?: string } | undefined)?.title;
  return (
    <html lang="en" data-site={JSON.stringify(site)}>
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{title ? `${title} · nodeartifact` : "nodeartifact"}</title>
        <link rel="icon" href="/static/favicon.svg" type="image/svg+xml" />
        <link rel="stylesheet" href="/static/styles.css" />
        <script type="module" src="/static/app.js" />
      </head>
      <body>
        <TopBar url={url} hasToken={!state.access.isOpen} isReadOnly={state.right === "read"} />
        <Component />
        <WholePage />
      </body>
    </html>
  );
}
