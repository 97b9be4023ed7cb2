// Follows what a call returns when that is read piece by piece. Each kind of stream is followed in
// place, so the caller keeps the very object, and none of them is read on the caller's behalf.
import { type Context, context } from "@opentelemetry/api";
import { finished } from "node:stream";
import { types } from "node:util";
import type { Fields } from "./fields.ts";
import { replaceMethod } from "./replace_method.ts";

/** Hears how a stream goes. None of its methods throws. */
export interface StreamListener {
  /** The context in which the stream makes each item. */
  context: Context;
  item(value: unknown): void;
  /** `stopped`: the reader left, or aborted it. */
  end(value: unknown, stopped: boolean): void;
  error(error: unknown): void;
}

/** The events of OpenAI's and Anthropic's helpers that carry the API's own chunks. */
const CHUNK_EVENTS = new Set(["chunk", "event", "streamEvent"]);

/** Stands for the items of a stream that was read where they cannot be seen. */
const UNSEEN_STREAM = new ReadableStream();

/** Ends the span of a stream that was dropped before its end. */
const abandoned = new FinalizationRegistry<StreamListener>((listener) =>
  listener.end(undefined, true)
);

/**
 * Whether a value is a stream and nothing else. A page of results, a cursor or a class of the
 * application's can be iterated too, but need never be.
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

/** Has `change` called with each iterator that `stream` hands out, before anyone reads from it. */
export function onIterator(stream: object, change: (iterator: Fields) => void): void {
  const seen = new WeakSet<object>();
  // The SDKs' `tee()` used to go straight to the field that their `Symbol.asyncIterator` calls.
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

/** Kept apart from the stream, which the listener must not hold on to. */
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

/** `methods` give what an iterator's `next` gives, or a promise of that. */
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
    const hear = (result: unknown): unknown => {
      const { done, value } = Object(result);
      if (done || name === "cancel") listener.end(value, name === "return" || name === "cancel");
      else listener.item(value);
      return result;
    };
    replaceMethod(iterator, name, (advance, args) => {
      try {
        const result = context.with(listener.context, () => advance(...args));
        return types.isPromise(result) ? result.then(hear, fail) : hear(result);
      } catch (error) {
        fail(error);
      }
    });
  }
}

/** An SDK's `Stream`, or any other object with `Symbol.asyncIterator`. */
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
  // The SDKs also abort a stream that fails, and the read under way then tells why.
  signal?.addEventListener?.("abort", () => reading > 0 || listener.end(undefined, true));
}

/** A pipe or a `Response` reads without these methods. It shows only when the stream has ended. */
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
  // The stream closes as its last item is handed out, which is heard a little later.
  finished(stream as never, (error) => {
    const output = reads ? undefined : UNSEEN_STREAM;
    setTimeout(() => error ? listener.error(error) : listener.end(output, false));
  });
}

/**
 * A helper such as `messages.stream()` reads by itself, and emits events. Listening for its errors
 * would keep them from being reported as unhandled, so this goes between it and its listeners.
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
