import type { Fields } from "../fields.ts";
import { replaceMethod } from "../replace_method.ts";
import { onIterator } from "../observe/streams.ts";
import type { RequestHooks } from "./api_promise.ts";

/** Servers that only imitate this API may refuse a request that has `stream_options`. */
const OPENAI = /^https:\/\/(?:\w+\.)?api\.openai\.com\//;

/**
 * OpenAI reports the tokens of a streamed chat completion only when the request asks for them. This
 * asks, and hides the extra chunk from the caller, whose code may not expect one without choices.
 */
export function askForUsage(
  client: Fields,
  given: unknown,
): RequestHooks & { body: Fields } | undefined {
  const { stream, stream_options: options }: Fields = Object(given);
  if (!stream || options?.include_usage !== undefined || !OPENAI.test(client.baseURL)) return;
  const body = { ...given as Fields, stream_options: { ...options, include_usage: true } };
  return {
    body,
    // The chunk cannot be hidden in raw bytes, so the option is removed before the request is sent.
    takenRaw: () => void (body.stream_options = options),
    parsed: (chunks) =>
      onIterator(chunks as object, (iterator) =>
        replaceMethod(iterator, "next", async (next) => {
          const result = await next() as IteratorResult<Fields>;
          if (result.value?.usage && result.value.choices?.length === 0) return next();
          if (result.value?.usage === null) delete result.value.usage;
          return result;
        })),
  };
}
