// A file cannot change its own path, so the page's address is its fragment: `run.html#/traces/ID`.

/** This origin is used only to parse addresses. No request is sent to it. */
const ROOT = "https://shared.invalid";

export function isOutside(address: string): boolean {
  return /^(?:[a-z][a-z\d+.-]*:|\/\/)/i.test(address);
}

export function isInFile(link: string): boolean {
  return /^(?:about:\w+)?#\//.test(link);
}

/** The viewer's address in the fragment of a link. Any other fragment gives the root. */
export function urlIn(link: string): URL {
  return new URL(ROOT + (/^[^#]*#(\/.*)/s.exec(link)?.[1] ?? "/"));
}

/** The link for an address, which may be relative to the page's. */
export function linkTo(address: string): string {
  if (isOutside(address) || address.startsWith("#/")) return address;
  const { pathname, search, hash } = new URL(address, urlIn(location.hash));
  // In a frame's `srcdoc`, a bare fragment would lead to the page around the frame.
  const file = location.protocol === "about:" ? location.href.split("#")[0] : "";
  return `${file}#${pathname}${search}${hash}`;
}

/**
 * Scrolls to an anchor such as `#run-ID`. The browser does not, because the anchor is inside the
 * fragment.
 */
export function scrollToAnchor({ hash }: URL): boolean {
  const place = document.getElementById(hash.slice(1));
  if (!place) return false;
  if (place.tabIndex < 0) place.tabIndex = -1;
  place.focus({ preventScroll: true });
  place.scrollIntoView();
  return true;
}
