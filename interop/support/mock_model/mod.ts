// A model on loopback that speaks the APIs of OpenAI, Anthropic, Gemini and Bedrock.
import { serveOnLoopback } from "../../../tests/support/http.ts";
import { anthropicMessages } from "./anthropic.ts";
import { bedrockConverse } from "./bedrock.ts";
import { gemini } from "./gemini.ts";
import { openAiChat, openAiEmbeddings, openAiResponses } from "./openai.ts";
import { isRefused, type MockUsage, nextTurn, REFUSAL } from "./script.ts";

const APIS = [
  openAiChat,
  openAiResponses,
  openAiEmbeddings,
  anthropicMessages,
  gemini,
  bedrockConverse,
];

/** A call that the mock was sent. One that it refused has no usage. */
export interface MockCall {
  provider: string;
  model: string;
  usage: MockUsage | null;
  /** The names of the tools that it called in its reply. */
  tools: string[];
}

interface MockModel extends AsyncDisposable {
  url: string;
  /** The variables that point the providers' clients at it, with dummy API keys. */
  env: Record<string, string>;
  calls: MockCall[];
}

/**
 * Starts the mock on a free port. `script.ts` has what it says.
 *
 * @example
 * await using model = startMockModel();
 * await new Deno.Command("python3", { args: ["agent.py"], env: model.env }).output();
 */
export function startMockModel(): MockModel {
  const calls: MockCall[] = [];
  const server = serveOnLoopback(async (request) => {
    const { pathname } = new URL(request.url);
    const api = APIS.find(({ path }) => path.test(pathname));
    if (!api) return new Response(`The mock model has no ${pathname}.`, { status: 501 });
    const text = await request.text();
    const prompt = api.read(JSON.parse(text), pathname);
    const call = { provider: api.provider, model: prompt.model };
    if (isRefused(prompt)) {
      calls.push({ ...call, usage: null, tools: [] });
      const error = { code: 404, type: "not_found_error", status: "NOT_FOUND", message: REFUSAL };
      return Response.json({ error, message: REFUSAL }, { status: 404 });
    }
    const turn = nextTurn(prompt, text);
    const usage = Object.assign(turn.usage, api.unreported);
    calls.push({ ...call, usage, tools: turn.toolCalls.map(({ name }) => name) });
    return api.respond(turn, prompt);
  });
  const { url } = server;
  return { url, env: modelVariables(url), calls, [Symbol.asyncDispose]: () => server.shutdown() };
}

/** The variables that point the providers' clients at an address, and keep them from any other. */
function modelVariables(url: string): Record<string, string> {
  return {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_BASE: `${url}/v1`,
    OPENAI_API_KEY: "mock",
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "mock",
    GOOGLE_GEMINI_BASE_URL: url,
    GEMINI_API_KEY: "mock",
    NO_GCE_CHECK: "true",
    METADATA_SERVER_DETECTION: "none",
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: url,
    AWS_ACCESS_KEY_ID: "mock",
    AWS_SECRET_ACCESS_KEY: "mock",
    AWS_DEFAULT_REGION: "us-east-1",
    AWS_EC2_METADATA_DISABLED: "true",
  };
}
