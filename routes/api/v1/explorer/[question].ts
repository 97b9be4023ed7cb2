import { type Question, QUESTIONS } from "../../../../model/explorer/questions.ts";
import { askStore } from "../../../../server/explorer/answers.ts";
import {
  argumentsParam,
  exactJson,
  refuseUnknownArguments,
} from "../../../../server/explorer/params.ts";
import { type Handlers, HttpError } from "../../../../server/http/route.ts";

export const handler: Handlers = {
  async GET({ req, url, params: { question }, state }) {
    if (!Object.hasOwn(QUESTIONS, question)) {
      throw new HttpError(404, `The questions are ${Object.keys(QUESTIONS).join(", ")}.`);
    }
    refuseUnknownArguments(url);
    const ask = askStore(state.store);
    return exactJson(await ask(question as Question, argumentsParam(url), req.signal));
  },
};
