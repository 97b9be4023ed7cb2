import { site } from "../../model/views/site.ts";

/** The query of the page's address. Read it from here, since a shared file keeps it elsewhere. */
export function pageQuery(): URLSearchParams {
  return new URLSearchParams((site.file?.url() ?? location).search);
}
