// Traces a client of OpenAI's or Anthropic's SDK. Their helpers, such as `parse()` and `stream()`,
// all send through `create`, so that is the one method to follow in each API.
import type { Attributes } from "@opentelemetry/api";
import { workScope } from "../agents/work.ts";
import { ATTR } from "../attributes.ts";
import { outlivingNode } from "../calls/call.ts";
import { ChatSpan } from "../calls/chat.ts";
import { EmbeddingSpan } from "../calls/embedding.ts";
import { type Fields, firstText } from "../fields.ts";
import { type Observer, startSpan } from "../observe/observe.ts";
import { activeScope, type InstrumentOptions, type Scope } from "../scope.ts";
import { addSecretValue } from "../secrets/known_values.ts";
import { replaceMethod } from "../replace_method.ts";
import { guarded } from "../warn.ts";
import { observeRequest } from "./api_promise.ts";
import { askForUsage } from "./stream_usage.ts";
import { traceRunTools, traceToolRunner } from "./tool_runners.ts";

/** A method that calls a model. */
interface Endpoint {
  path: string[];
  method?: string;
  operation: "chat" | "text_completion" | "embeddings";
  /** The value of the attribute `openai.api.type`. */
  api?: string;
}

const ENDPOINTS: Endpoint[] = [
  { path: ["chat", "completions"], operation: "chat", api: "chat_completions" },
  { path: ["responses"], operation: "chat", api: "responses" },
  { path: ["responses"], method: "compact", operation: "chat", api: "responses" },
  { path: ["beta", "responses"], operation: "chat", api: "responses" },
  { path: ["completions"], operation: "text_completion" },
  { path: ["embeddings"], operation: "embeddings" },
  { path: ["messages"], operation: "chat" },
  { path: ["beta", "messages"], operation: "chat" },
];

/** The providers that OpenAI's client is pointed at, by their domain. Prices differ among them. */
const PROVIDERS = new Map([
  ["azure.com", "azure.ai.openai"],
  ["anthropic.com", "anthropic"],
  ["deepseek.com", "deepseek"],
  ["fireworks.ai", "fireworks"],
  ["googleapis.com", "gcp.gemini"],
  ["groq.com", "groq"],
  ["mistral.ai", "mistral_ai"],
  ["openrouter.ai", "openrouter"],
  ["perplexity.ai", "perplexity"],
  ["together.xyz", "together"],
  ["x.ai", "x_ai"],
]);

const settings = new WeakMap<object, InstrumentOptions>();

/** Whether a value is a client of OpenAI's or Anthropic's SDK, or of one that is built the same way. */
export function isClient(value: Fields): boolean {
  return "baseURL" in value && "makeRequest" in value &&
    typeof (value.chat?.completions ?? value.messages)?.create === "function";
}

/** Traces `client`, in place. Instrumenting it again replaces its options. */
export function traceClient(client: Fields, options: InstrumentOptions): void {
  const isNew = !settings.has(client);
  settings.set(client, options);
  if (!isNew) return;
  hideKeys(client);
  // Anthropic's client would record each call a second time, under any global provider.
  if (client._tracer) client._tracer = undefined;
  // A request may outlive a node that does not await it, so the node does not end its span.
  const openScope = (): Scope | undefined => {
    const scope = workScope(settings.get(client)!);
    return scope && { ...outlivingNode(scope), inWork: false };
  };
  for (const endpoint of ENDPOINTS) {
    const resource = endpoint.path.reduce((at, name) => at?.[name], client);
    if (!resource) continue;
    replaceMethod(resource, endpoint.method ?? "create", (create, [body, ...rest]) => {
      const span = startSpan(() => {
        const scope = openScope();
        return scope && startCall(scope, client, endpoint, Object(body));
      });
      const send = (sent: unknown): unknown =>
        activeScope()?.rerun?.request({
          client,
          path: [...endpoint.path, endpoint.method ?? "create"].join("."),
          describe: (on) => startCall(on, client, endpoint, Object(body)),
          send: (options) => create(sent, { ...Object(rest[0]), ...options }),
        }) ?? create(sent, ...rest);
      if (!span) return send(body);
      const hooks = endpoint.api === "chat_completions" ? askForUsage(client, body) : undefined;
      return observeRequest(client, span, () => send(hooks?.body ?? body), hooks);
    });
  }
  if (client.chat?.completions) traceRunTools(client.chat.completions, openScope);
  if (client.beta?.messages) traceToolRunner(client.beta.messages, openScope);
  replaceMethod(client, "withOptions", (withOptions, args) => {
    const copy = withOptions(...args) as Fields;
    guarded("trace a client", () => traceClient(copy, settings.get(client)!));
    return copy;
  });
}

function startCall(scope: Scope, client: Fields, endpoint: Endpoint, request: Fields): Observer {
  // The client's key may have changed since it was instrumented.
  hideKeys(client);
  const { operation, api } = endpoint;
  const url = URL.canParse(client.baseURL) ? new URL(client.baseURL) : undefined;
  const attributes: Attributes = {
    [ATTR.apiType]: api,
    "server.address": url?.hostname,
    "server.port": url && Number(url.port || (url.protocol === "http:" ? 80 : 443)),
  };
  const model = firstText(request.model, client.deploymentName);
  const provider = providerOf(client, url);
  if (operation !== "embeddings") {
    return new ChatSpan(scope, { operation, model, provider, request, attributes });
  }
  const { input, encoding_format: format } = request;
  if (format) attributes["gen_ai.request.encoding_formats"] = [format];
  return new EmbeddingSpan(scope, { model, provider, input, attributes });
}

function providerOf(client: Fields, url: URL | undefined): string {
  if (!client.chat) return client._genAIProviderName ?? "anthropic";
  if (client.apiVersion) return "azure.ai.openai";
  return PROVIDERS.get(url?.hostname.split(".").slice(-2).join(".") ?? "") ?? "openai";
}

function hideKeys({ apiKey, adminAPIKey, authToken }: Fields): void {
  for (const key of [apiKey, adminAPIKey, authToken]) if (key) addSecretValue(key);
}
