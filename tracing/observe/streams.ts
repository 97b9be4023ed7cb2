// Follows a result that is read piece by piece. Each kind of stream is patched in place, so the
// caller keeps the same object, and nothing is read on the caller's behalf.
import { type Context, context } from "@opentelemetry/api";
import { finished } from "node:stream";
import { types } from "node:util";
import type { Fields } from "../fields.ts";
import { replaceMethod } from "../replace_method.ts";

/** Gets a stream's items and its end. None of its methods throws. */
export interface StreamListener {
  /** The context in which the stream makes each item. */
  context: Context;
  item(value: unknown): void;
  /** `stopped` is true if the reader left the stream or aborted it. */
  end(value: unknown, stopped: boolean): void;
  error(error: unknown): void;
}

/** The events of OpenAI's and Anthropic's helpers that carry the API's own chunks. */
const CHUNK_EVENTS = new Set(["chunk", "event", "streamEvent"]);

/** Is recorded as the output of a stream that was piped, whose items cannot be seen. */
const UNSEEN_STREAM = new ReadableStream();

/** Ends the span of a stream that was dropped before its end. */
const abandoned = new FinalizationRegistry<StreamListener>((listener) =>
  listener.end(undefined, true)
);

/**
 * Whether a value is certainly a stream. A page of results or a cursor can be iterated too, but may
 * never be, so its span must not wait for that.
 */
export function isStream(value: unknown): boolean {
  if (types.isGeneratorObject(value) || value instanceof ReadableStream) return true;
  if (typeof value !== "object" || value === null) return false;
  return isHelper(value) || (Symbol.asyncIterator in value &&
    ("toReadableStream" in value || Object.keys(value).length === 0 && isLiteral(value)));
}

/** Tells `listener` of each item that is read from `stream`, and once of its end. */
export function followStream(stream: object, listener: StreamListener): void {
  const once = endingOnce(listener);
  if (types.isGeneratorObject(stream)) followIterator(stream, once);
  else if (stream instanceof ReadableStream) followWebStream(stream, once);
  else if (isHelper(stream)) followHelper(stream, once);
  else followIterable(stream, once);
  abandoned.register(stream, once, once);
}

/** Calls `change` with each iterator that `stream` creates, before anything is read from it. */
export function onIterator(stream: object, change: (iterator: Fields) => void): void {
  const seen = new WeakSet<object>();
  // In older SDKs, `tee()` calls the `iterator` field directly.
  for (const name of [Symbol.asyncIterator, "iterator"]) {
    replaceMethod(stream, name, (original, args) => {
      const iterator = original(...args) as Fields;
      if (!seen.has(iterator)) change(iterator);
      seen.add(iterator);
      return iterator;
    });
  }
}

function isHelper(value: object): boolean {
  return "_emit" in value && "controller" in value && "ended" in value;
}

function isLiteral(value: object): boolean {
  return Object.getPrototypeOf(value) === Object.prototype;
}

/**
 * Wraps a listener so that it ends once. This is a separate function so that the closure does not
 * hold the stream, which could then never be collected.
 */
function endingOnce(listener: StreamListener): StreamListener {
  let ended = false;
  const isFirstEnd = (): boolean => {
    abandoned.unregister(once);
    return !ended && (ended = true);
  };
  const once: StreamListener = {
    context: listener.context,
    item: (value) => void (ended || listener.item(value)),
    end: (value, stopped) => void (isFirstEnd() && listener.end(value, stopped)),
    error: (error) => void (isFirstEnd() && listener.error(error)),
  };
  return once;
}

/** Follows the given methods, each of which returns an iterator result or a promise of one. */
function followIterator(
  iterator: object,
  listener: StreamListener,
  methods = ["next", "return", "throw"],
): void {
  const fail = (error: unknown): never => {
    listener.error(error);
    throw error;
  };
  for (const name of methods) {
    const report = (result: unknown): unknown => {
      const { done, value } = Object(result);
      if (done || name === "cancel") listener.end(value, name === "return" || name === "cancel");
      else listener.item(value);
      return result;
    };
    replaceMethod(iterator, name, (advance, args) => {
      try {
        const result = context.with(listener.context, () => advance(...args));
        return types.isPromise(result) ? result.then(report, fail) : report(result);
      } catch (error) {
        fail(error);
      }
    });
  }
}

/** Follows an SDK's `Stream`, or any other object with `Symbol.asyncIterator`. */
function followIterable(stream: Fields, listener: StreamListener): void {
  const signal: AbortSignal | undefined = stream.controller?.signal;
  let reading = 0;
  onIterator(stream, (iterator) => {
    // A reader may keep the iterator alone.
    abandoned.unregister(listener);
    abandoned.register(iterator, listener, listener);
    followIterator(iterator, {
      ...listener,
      end: (value, stopped) => listener.end(value, stopped || signal?.aborted === true),
    });
    replaceMethod(iterator, "next", async (next, args) => {
      reading++;
      try {
        return await next(...args);
      } finally {
        reading--;
      }
    });
  });
  // The SDKs also abort a stream that fails. A read that is under way then reports the real error.
  signal?.addEventListener?.("abort", () => reading > 0 || listener.end(undefined, true));
}

/**
 * Follows a `ReadableStream`. A pipe or a `Response` bypasses its methods, so only its end is seen.
 */
function followWebStream(stream: ReadableStream, listener: StreamListener): void {
  let reads: "iterator" | "reader" | undefined;
  onIterator(stream, (iterator) => {
    reads = "iterator";
    followIterator(iterator, listener);
  });
  replaceMethod(stream, "getReader", (getReader, args) => {
    const reader = getReader(...args) as object;
    // LangChain's streams iterate through a reader.
    if ((reads ??= "reader") === "reader") followIterator(reader, listener, ["read", "cancel"]);
    return reader;
  });
  // The stream closes just before its last item reaches the listener, so the end is reported later.
  finished(stream as never, (error) => {
    const output = reads ? undefined : UNSEEN_STREAM;
    setTimeout(() => error ? listener.error(error) : listener.end(output, false));
  });
}

/**
 * Follows an SDK helper such as `messages.stream()`, which reads by itself and emits events. An
 * error listener would keep its errors from being reported as unhandled, so `_emit` is wrapped
 * instead.
 */
function followHelper(helper: Fields, listener: StreamListener): void {
  if (helper.ended) return listener.end(undefined, false);
  // `runTools()` makes several calls, whose chunks are not one reply. Its class has that method.
  const isRunner = "runTools" in helper.constructor;
  let reply: Fields | undefined;
  replaceMethod(helper, "_emit", (emit, args) => {
    const [event, value] = args;
    if (event === "finalMessage") reply = { ...value as Fields };
    if (event === "totalUsage" && reply) reply.usage = value;
    if (CHUNK_EVENTS.has(event as string) && !isRunner) listener.item(value);
    else if (event === "error") listener.error(value);
    else if (event === "abort") listener.end(undefined, true);
    else if (event === "end") listener.end(isRunner ? reply : undefined, false);
    return emit(...args);
  });
}
