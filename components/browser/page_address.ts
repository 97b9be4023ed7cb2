import { site, withBase } from "../../model/views/site.ts";

/** The query of the page's address. Read it from here, since a shared file keeps it elsewhere. */
export function pageQuery(): URLSearchParams {
  return new URLSearchParams((site.file?.url() ?? location).search);
}

/** Goes to another page, as a link does. */
export function openPage(address: string): void {
  if (site.file) site.file.open(withBase(address));
  else location.assign(withBase(address));
}

/** Handles a click on a link without loading a page, unless the click is to open a new tab. */
export function inPage(action: () => void): (event: MouseEvent) => void {
  return (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    action();
  };
}
