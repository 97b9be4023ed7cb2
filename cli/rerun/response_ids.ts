// The program's own SDK makes its spans, so the command cannot mark the calls that it has answered.
// It marks their responses' ids instead, which the SDK records.
import { REPLAYED_ID, REPLAYED_ID_SUFFIX } from "../../model/conventions/rerun.ts";
import type { Exchange } from "../../model/rerun/exchange.ts";
import type { JsonRecord } from "../../model/text/json.ts";

export class ResponseIds {
  /** The recorded ids, by the marked ones that the program was given. */
  readonly #recorded = new Map<unknown, string>();

  /** Marks the id in a response that came from the recording. */
  async mark(given: Exchange): Promise<Exchange> {
    const id = given.record && (await given.reply.catch(() => null))?.id;
    if (!id || REPLAYED_ID.test(id)) return given;
    const marked = id + REPLAYED_ID_SUFFIX;
    this.#recorded.set(marked, id);
    const text = (await given.response.text())
      .replaceAll(`:${JSON.stringify(id)}`, () => `:${JSON.stringify(marked)}`);
    return { ...given, response: new Response(text, given.response) };
  }

  /** Removes the mark from the response that a request continues, and returns whether it had one. */
  restore(body: JsonRecord): boolean {
    const id = this.#recorded.get(body.previous_response_id);
    if (id) body.previous_response_id = id;
    return id !== undefined;
  }
}
