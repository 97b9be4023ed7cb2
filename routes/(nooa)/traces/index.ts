import { listAddress } from "../../../model/views/addresses.ts";
import { nameTerm } from "../../../model/search/terms.ts";
import type { Handlers } from "../../../server/http/route.ts";

/** The link that `nooa import-traces` prints. */
export const handler: Handlers = {
  GET({ url }) {
    const batch = url.searchParams.get("batch_id");
    const location = listAddress(batch ? nameTerm("batch", batch) : "");
    return new Response(null, { status: 302, headers: { location } });
  },
};
