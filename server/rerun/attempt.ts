// Sends an edited model call to one of the operator's providers, and streams its answer back.
import { z } from "zod";
import { spanCost } from "../../model/reading/cost.ts";
import { overlay, type Span } from "../../model/span/span.ts";
import { parseInput } from "../../model/text/input.ts";
import { stringifyJson } from "../../model/text/json.ts";
import type { Answer, Attempt, AttemptLine } from "../../model/views/try.ts";
import type { FormatName, Reply, WireFormat } from "../../model/wire/call.ts";
import { FORMATS } from "../../model/wire/formats.ts";
import { PROVIDERS } from "../../model/wire/providers.ts";
import { ProviderError, readResponse } from "../../model/wire/read_response.ts";
import { HttpError } from "../http/route.ts";
import type { TryProvider } from "./providers.ts";

const TIMEOUT_MS = 10 * 60_000;

const text = z.string();
const name = text.nullable();
const number = z.number().optional();
const json = z.record(text, z.unknown());

const part = z.union([
  z.object({ type: z.enum(["text", "reasoning"]), text }),
  z.object({ type: z.literal("tool_call"), id: name, name: text, arguments: text }),
  z.object({ type: z.literal("tool_result"), id: name, name, result: text, failed: z.boolean() }),
  z.object({ type: z.enum(["image", "file"]), mediaType: name, url: name, name }),
]);

/**
 * The schema is strict, so that a setting which would not be sent is refused and not silently
 * dropped.
 */
const attempt = z.strictObject({
  provider: z.enum(["openai", "anthropic", "gemini"]),
  request: z.strictObject({
    model: text.trim().min(1).max(200),
    messages: z.array(
      z.object({ role: z.enum(["system", "user", "assistant", "tool"]), parts: z.array(part) }),
    ).min(1),
    tools: z.array(
      z.strictObject({
        name: text,
        description: text.optional(),
        parameters: z.unknown().optional(),
      }),
    ),
    settings: z.strictObject({
      temperature: number,
      top_p: number,
      top_k: number,
      max_tokens: number,
      frequency_penalty: number,
      presence_penalty: number,
      seed: number,
      stop: z.array(text).optional(),
      reasoning_effort: text.optional(),
      thinking: json.optional(),
      parallel_tool_calls: z.boolean().optional(),
      previous_response_id: text.optional(),
      tool_choice: z.union([z.enum(["auto", "none", "required"]), z.object({ name: text })])
        .optional(),
      schema: z.union([json, z.literal(true)]).optional(),
    }),
  }),
});

/** @throws {InvalidInputError} */
export function parseAttempt(value: unknown): Attempt {
  return parseInput("call", attempt, value);
}

export interface AttemptOptions {
  providers: readonly TryProvider[];
  /** The span of the recorded call, and the API that it went to. */
  span: Span;
  recordedFormat: FormatName;
  signal: AbortSignal;
}

/**
 * Answers with JSON Lines of {@link AttemptLine}. The last is always the answer, or its error.
 *
 * @throws {HttpError} 400 for a provider that the operator has not named.
 */
export function sendAttempt(
  { provider: name, request }: Attempt,
  options: AttemptOptions,
): Response {
  const provider = options.providers.find((one) => one.name === name);
  if (!provider) throw new HttpError(400, `This server has no provider ${name}.`);
  const format = name !== "openai"
    ? FORMATS[name]
    : FORMATS[options.recordedFormat === "responses" ? "responses" : "chat"];
  const left = new AbortController();
  const signal = AbortSignal.any([options.signal, left.signal, AbortSignal.timeout(TIMEOUT_MS)]);
  const began = performance.now();

  async function ask(send: (line: AttemptLine) => void): Promise<void> {
    let [reply, error]: [Reply | null, string | null] = [null, null];
    try {
      reply = await readResponse(
        format,
        await post(provider!, format, request, signal),
        (delta) => {
          if (typeof delta.reasoning === "string" && delta.reasoning) {
            send({ reasoning: delta.reasoning });
          }
          if (typeof delta.text === "string" && delta.text) send({ text: delta.text });
        },
      );
    } catch (cause) {
      // The runtime's own errors are not shown, because they name an address that only the operator
      // should see.
      const said = cause instanceof ProviderError
        ? cause.message
        : `${PROVIDERS[name].title} did not answer in full.`;
      error = provider!.key ? said.replaceAll(provider!.key, "[REDACTED]") : said;
    }
    const model = reply?.model ?? request.model!;
    const answer: Answer = {
      model,
      messages: reply?.choices ?? [],
      inputTokens: reply?.usage?.inputTokens ?? null,
      outputTokens: reply?.usage?.outputTokens ?? null,
      cost: reply && spanCost(asOfNow(options.span, name), reply.usage, model).cost,
      durationMs: performance.now() - began,
      error,
    };
    send({ answer });
  }

  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    start(output): void {
      ask((line) =>
        left.signal.aborted || output.enqueue(encoder.encode(`${stringifyJson(line)}\n`))
      )
        .then(() => left.signal.aborted || output.close(), (error) => output.error(error));
    },
    cancel: () => left.abort(),
  });
  return new Response(body, {
    headers: {
      "content-type": "application/x-ndjson",
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    },
  });
}

function post(
  { name, baseUrl, key }: TryProvider,
  format: WireFormat,
  request: Attempt["request"],
  signal: AbortSignal,
): Promise<Response> {
  return fetch(baseUrl + format.path(request.model!, true), {
    method: "POST",
    headers: { "content-type": "application/json", ...PROVIDERS[name].headers(key || "none") },
    body: stringifyJson(format.writeRequest(request, true)),
    // A redirect would take the key to another address.
    redirect: "error",
    signal,
  });
}

/** The span as a call of this provider that is made now, for the price list. */
function asOfNow(span: Span, provider: string): Span {
  const attributes = new Map([[
    "gen_ai.provider.name",
    provider === "gemini" ? "google" : provider,
  ]]);
  return overlay(span, { attributes, start: BigInt(Date.now()) * 1_000_000n });
}
