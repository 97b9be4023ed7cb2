import { listAddress } from "../../../model/views/addresses.ts";
import { nameTerm } from "../../../model/search/terms.ts";
import { redirectTo } from "../../../server/http/redirect.ts";
import type { Handlers } from "../../../server/http/route.ts";

/** The link that `nooa import-traces` prints. */
export const handler: Handlers = {
  GET({ url }) {
    const batch = url.searchParams.get("batch_id");
    return redirectTo(listAddress(batch ? nameTerm("batch", batch) : ""));
  },
};
