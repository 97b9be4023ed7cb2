// Code writes every address from the viewer's root, as in `/traces/ID`. The sub-path that a proxy
// serves it under is added only where an address leaves the code.

/** What holds for the whole of a page, on the server that draws it and in the browser. */
export interface Site {
  /** Empty, or a path such as `/tools/traces`. */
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

/** The host sets this before it draws or hydrates a page. Drawing is synchronous. */
export const site: Site = { basePath: "", canWrite: true };

/** An address as the browser must be given it. One that is not from the root stays as it is. */
export function withBase(address: string, basePath = site.basePath): string {
  if (site.file) return site.file.href(address);
  return /^\/(?!\/)/.test(address) ? basePath + address : address;
}

/** The path from the viewer's root. */
export function withoutBase(path: string, basePath = site.basePath): string {
  return `${path}/`.startsWith(`${basePath}/`) ? path.slice(basePath.length) || "/" : path;
}

export function documentTitle(pageTitle: string | undefined): string {
  return pageTitle ? `${pageTitle} · nodeartifact` : "nodeartifact";
}
