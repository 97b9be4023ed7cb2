// Code writes every address from the viewer's root, as in `/traces/ID`. The sub-path that a proxy
// serves it under is added only where an address leaves the code.

/** The settings of one page, which the server and the browser share. */
interface Site {
  /** The empty string, or a path such as `/tools/traces`. */
  basePath: string;
  /** False for the read token, whose pages leave out every control that changes something. */
  canWrite: boolean;
  /** Set in a shared file, which has no server, and keeps the page's address in its fragment. */
  file?: {
    href(address: string): string;
    url(): URL;
    open(href: string): void;
    fetch: typeof fetch;
  };
}

/** On the server, `_layout.tsx` sets this for each page. The browser reads it from the document. */
export const site: Site = { basePath: "", canWrite: true };

/** Adds the base path to an address that starts at the root. Any other address stays as it is. */
export function withBase(address: string, basePath = site.basePath): string {
  if (site.file) return site.file.href(address);
  return /^\/(?!\/)/.test(address) ? basePath + address : address;
}

/** Removes the base path. */
export function withoutBase(path: string, basePath = site.basePath): string {
  return `${path}/`.startsWith(`${basePath}/`) ? path.slice(basePath.length) || "/" : path;
}

export function documentTitle(pageTitle: string | undefined): string {
  return pageTitle ? `${pageTitle} · nodeartifact` : "nodeartifact";
}
