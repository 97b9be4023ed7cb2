// Follows the SDKs' `APIPromise`. Its request is sent at once, but its body is read only when the
// caller awaits it, and the caller may take the raw response instead.
// Internals: `responsePromise`, `parse`, `parseResponse`, `_thenUnwrap` and `_responseProps`.
import { context } from "@opentelemetry/api";
import { finished } from "node:stream";
import type { Fields } from "../fields.ts";
import { observe, type Observer } from "../observe/observe.ts";
import { replaceMethod } from "../replace_method.ts";
import { guarded } from "../warn.ts";

/** Callbacks for the moment at which the caller takes the response. */
export interface RequestHooks {
  /** The caller asks for the raw response, and not for its parsed body. */
  takenRaw(): void;
  /** Gets the parsed body after the observer, and before the caller. */
  parsed(body: unknown): void;
}

/** Sends a request in the observer's context, and returns the SDK's own `APIPromise` for it. */
export function observeRequest(
  client: object,
  observer: Observer,
  send: () => unknown,
  hooks?: RequestHooks,
): unknown {
  let promise: Fields;
  try {
    promise = Object(context.with(observer.context, send));
  } catch (error) {
    return observe(observer, () => {
      throw error;
    });
  }
  // A test's mock, or another wrapper, may give a plain promise.
  if (!promise._thenUnwrap || !promise.responsePromise) return observe(observer, () => promise);

  let taken: "parsed" | "raw" | undefined;
  let followed = false;
  const follow = (body: unknown): void => {
    if (followed) return;
    followed = true;
    observe(observer, () => body);
  };
  const fail = (error: unknown): void => guarded("record an error", () => observer.threw(error));

  promise.responsePromise.then((props: Fields) => {
    if (taken !== "parsed") readCopy(client, promise, props, follow).catch(fail);
  }, (error: unknown) => {
    fail(error);
    // A failure that nobody awaits stays an unhandled rejection, as it is without tracing.
    if (!taken) throw error;
  });

  const watch = (derived: Fields): Fields => {
    replaceMethod(derived, "parse", (parse) => {
      taken = "parsed";
      const parsed = parse() as Promise<unknown>;
      parsed.catch(fail);
      return parsed;
    });
    replaceMethod(derived, "asResponse", (asResponse) => {
      if (!taken) hooks?.takenRaw();
      taken ??= "raw";
      return asResponse();
    });
    // Anthropic's threads build a promise of their own on this.
    replaceMethod(derived, "_responseProps", (responseProps) => {
      taken ??= "raw";
      return responseProps();
    });
    replaceMethod(derived, "_thenUnwrap", (unwrap, args) => watch(unwrap(...args) as Fields));
    return derived;
  };
  return watch(promise._thenUnwrap((body: unknown) => {
    follow(body);
    hooks?.parsed(body);
    return body;
  }));
}

/** Parses a copy of a response that the caller reads raw, or has not yet awaited. */
async function readCopy(
  client: object,
  promise: Fields,
  props: Fields,
  follow: (body: unknown) => void,
): Promise<void> {
  const { response, options } = props;
  const controller = new AbortController();
  const copy = response.clone();
  if (options?.stream) {
    // Reading the copy would keep the model going after the caller has cancelled the body, so the
    // copy is aborted when the body ends. The delay lets it parse the bytes that it already has.
    finished(response.body, () => setTimeout(() => controller.abort()));
  }
  // Before version 5 of OpenAI's SDK, the parser took no client.
  const given = [client, { ...props, response: copy, controller }];
  const body = await promise.parseResponse(
    ...given.slice(promise.parseResponse.length === 1 ? 1 : 0),
  );
  follow(body);
  if (options?.stream) { for await (const _ of body); }
}
