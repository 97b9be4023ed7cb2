import type { Provider } from "./call.ts";

/** How a provider's SDKs are told where it is, and how they sign a request. */
export interface ProviderFacts {
  title: string;
  baseUrl: string;
  /** The official SDK's variable first, then those of LangChain, LiteLLM and others. */
  urlVariables: string[];
  keyVariables: string[];
  headers(key: string): Record<string, string>;
}

export const PROVIDERS: Record<Provider, ProviderFacts> = {
  openai: {
    title: "OpenAI",
    baseUrl: "https://api.openai.com/v1",
    urlVariables: ["OPENAI_BASE_URL", "OPENAI_API_BASE"],
    keyVariables: ["OPENAI_API_KEY"],
    headers: (key) => ({ authorization: `Bearer ${key}` }),
  },
  anthropic: {
    title: "Anthropic",
    baseUrl: "https://api.anthropic.com",
    urlVariables: ["ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"],
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    headers: (key) => ({ "x-api-key": key, "anthropic-version": "2023-06-01" }),
  },
  gemini: {
    title: "Gemini",
    baseUrl: "https://generativelanguage.googleapis.com",
    urlVariables: ["GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"],
    keyVariables: ["GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"],
    headers: (key) => ({ "x-goog-api-key": key }),
  },
};

const PROVIDER_HOST = new RegExp(
  "^(?:" + [
    /(?:\w+\.)?api\.openai\.com|[\w-]+\.(?:openai|services\.ai)\.azure\.com|api\.anthropic\.com/,
    /(?:generativelanguage|(?:[\w-]+-)?aiplatform)\.googleapis\.com/,
    /bedrock-runtime(?:-fips)?\.[\w-]+\.amazonaws\.com|openrouter\.ai|ai-gateway\.vercel\.sh/,
    /api\.(?:groq|deepseek|cohere|voyageai)\.com|api\.together\.xyz/,
    /api\.(?:mistral|x|perplexity|fireworks|cerebras|cohere|together|moonshot)\.ai/,
  ].map(({ source }) => source).join("|") + ")$",
  "i",
);

/** Whether a host is the API of a well-known model provider, which charges for requests. */
export function isProviderHost(hostname: string): boolean {
  return PROVIDER_HOST.test(hostname);
}
