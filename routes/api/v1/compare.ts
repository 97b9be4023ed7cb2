import { MAX_LIMIT } from "../../../model/explorer/questions.ts";
import { compareTraces, indexes } from "../../../server/explorer/compare_traces.ts";
import { argumentsParam, exactJson } from "../../../server/explorer/params.ts";
import { pickPair } from "../../../server/explorer/pick_trace.ts";
import { type Handlers, HttpError } from "../../../server/http/route.ts";

export const handler: Handlers = {
  async GET({ req, url, state: { store } }) {
    const { a, b, row, offset = 0, limit = MAX_LIMIT } = argumentsParam(url);
    if (!a || !b) throw new HttpError(400, "Name two traces, as in ?a=ID&b=ID.");
    return exactJson(
      await compareTraces(...await pickPair(store, a, b), {
        row,
        pick: ({ length }) => indexes(length, offset, limit),
      }, req.signal),
    );
  },
};
