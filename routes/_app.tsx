import type { VNode } from "preact";
import { documentTitle, site, withBase } from "../model/views/site.ts";
import type { WrapperProps } from "../server/http/route.ts";

/** The document around every page. */
export default function App({ Component, state: { title } }: WrapperProps): VNode {
  return (
    <html lang="en" data-site={JSON.stringify(site)}>
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{documentTitle(title)}</title>
        <link rel="icon" href={withBase("/static/favicon.svg")} type="image/svg+xml" />
        <link rel="stylesheet" href={withBase("/static/styles.css")} />
      </head>
      <body>
        <Component />
      </body>
    </html>
  );
}
