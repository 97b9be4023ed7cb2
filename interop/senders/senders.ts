// The real senders, and the ways in which each is run.
import { maven, node, python, type Runtime } from "./runtimes.ts";

type Variables = Record<string, string>;

export interface Sender {
  runtime: Runtime;
  env?: Variables;
  /** Each key is the program's options for one run, and its value the variables that the run adds. */
  runs: Record<string, Variables>;
}

const CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT";
const LATEST = { OTEL_SEMCONV_STABILITY_OPT_IN: "gen_ai_latest_experimental" };
const LANGSMITH = {
  ANTHROPIC_OPEN_TELEMETRY: "false",
  LANGSMITH_TRACING: "true",
  LANGSMITH_TRACING_MODE: "otel",
};
const LITELLM = {
  LITELLM_LOCAL_MODEL_COST_MAP: "True",
  LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS: "True",
};
const OPENAI = "openai==3.77.0";
const ANTHROPIC = "anthropic==2.25.0";
/** Some senders import this package without declaring it. */
const HTTPX = "httpx==0.28.1";
const BOTO = "boto3==1.45.11";

export const SENDERS: Record<string, Sender> = {
  adk: {
    runtime: python(
      "adk",
      "google-adk==2.17.1",
      "opentelemetry-instrumentation-google-genai==1.3b0",
    ),
    runs: {
      "stream": { [CAPTURE]: "SPAN_ONLY" },
      "logs": { [CAPTURE]: "EVENT_ONLY" },
      "legacy": { ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN: "1" },
      "instrumented": { ...LATEST, [CAPTURE]: "SPAN_ONLY" },
      "fail": { [CAPTURE]: "SPAN_ONLY" },
    },
  },
  "adk-js": {
    runtime: node("adk", "@google/adk@2.0.0", "zod@4.6.7"),
    runs: { "": {}, "stream": {} },
  },
  strands: {
    runtime: python("strands", "strands-agents[openai,anthropic]==1.72.0"),
    runs: { "": {}, "bedrock": {}, "anthropic latest": LATEST, "fail": {} },
  },
  "pydantic-ai": {
    runtime: python("pydantic-ai", "pydantic-ai-slim[openai,anthropic,google]==2.85.0"),
    runs: { "": {}, "anthropic stream": {}, "gemini": {} },
  },
  langgraph: {
    runtime: python(
      "langgraph",
      "langgraph==1.3.6",
      "langchain==1.7.1",
      "langchain-openai==1.8.11",
      "langchain-anthropic==1.9.3",
      "openinference-instrumentation-langchain==0.1.90",
      "langsmith[otel]==0.18.5",
    ),
    runs: {
      "": {},
      "anthropic stream": { ANTHROPIC_OPEN_TELEMETRY: "false" },
      "langsmith": LANGSMITH,
      "langsmith anthropic stream": LANGSMITH,
      "langsmith fail": LANGSMITH,
      "pause": {},
      "langsmith pause": LANGSMITH,
    },
  },
  "openai-agents": {
    runtime: python(
      "openai-agents",
      "openai-agents==0.30.0",
      "openinference-instrumentation-openai-agents==2.6.0",
    ),
    runs: { "stream": {}, "chat": {}, "fail": {} },
  },
  crewai: {
    runtime: python(
      "crewai",
      "crewai==1.15.44",
      "openinference-instrumentation-crewai==1.1.21",
      "openinference-instrumentation-openai==0.1.81",
    ),
    env: {
      CREWAI_DISABLE_TELEMETRY: "true",
      CREWAI_TRACING_ENABLED: "false",
      CREWAI_DISABLE_VERSION_CHECK: "true",
    },
    runs: { "": {} },
  },
  llamaindex: {
    runtime: python(
      "llamaindex",
      "llama-index-core==0.14.26",
      "llama-index-llms-openai==0.9.1",
      "llama-index-embeddings-openai==0.8.0",
      "openinference-instrumentation-llama-index==4.6.1",
    ),
    runs: { "stream": {}, "query": {} },
  },
  smolagents: {
    runtime: python(
      "smolagents",
      "smolagents[openai]==1.26.0",
      "openinference-instrumentation-smolagents==0.1.43",
    ),
    env: { HF_HUB_OFFLINE: "1", HF_HUB_DISABLE_TELEMETRY: "1" },
    runs: { "": {}, "stream": {} },
  },
  litellm: {
    runtime: python("litellm", "litellm==1.115.1"),
    env: { ...LITELLM, USE_OTEL_LITELLM_REQUEST_SPAN: "true" },
    runs: {
      "": {},
      "anthropic stream": {},
      "anthropic v2": { LITELLM_OTEL_V2: "true", [CAPTURE]: "span_only" },
    },
  },
  "agent-framework": {
    runtime: python(
      "agent-framework",
      "agent-framework-core==1.26.0",
      "agent-framework-openai==1.18.2",
    ),
    runs: { "": {}, "stream": {} },
  },
  "semantic-kernel": {
    runtime: python("semantic-kernel", "semantic-kernel==1.45.0"),
    env: { SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE: "true" },
    runs: { "": {}, "stream": {} },
  },
  "otel-openai": {
    runtime: python(
      "otel-openai",
      OPENAI,
      "opentelemetry-instrumentation-openai-v2==2.4b0",
      "opentelemetry-util-genai==0.4b0",
      HTTPX,
    ),
    runs: {
      "logs": { [CAPTURE]: "true" },
      "stream latest": { ...LATEST, [CAPTURE]: "span_only" },
      "latest logs": { ...LATEST, [CAPTURE]: "event_only" },
    },
  },
  openllmetry: {
    runtime: python("openllmetry", "traceloop-sdk==0.62.4", OPENAI, ANTHROPIC, BOTO, HTTPX),
    env: { TRACELOOP_TELEMETRY: "false" },
    runs: { "stream": {}, "responses": {}, "anthropic": {}, "bedrock": {} },
  },
  openlit: {
    runtime: python("openlit", "openlit==1.45.0", "opentelemetry-sdk==1.45.1"),
    runs: { "": {}, "responses": {}, "anthropic stream": {}, "bedrock": {} },
  },
  langfuse: {
    runtime: python("langfuse", "langfuse==5.4.0", OPENAI),
    runs: { "": {}, "stream": {}, "responses": {}, "fail": {} },
  },
  mlflow: {
    runtime: python("mlflow", "mlflow-skinny==3.19.0", OPENAI, ANTHROPIC),
    env: { MLFLOW_DISABLE_TELEMETRY: "true", MLFLOW_MODEL_CATALOG_URI: "" },
    runs: {
      "stream": {},
      "responses": {},
      "anthropic": {},
      "genai": { MLFLOW_ENABLE_OTEL_GENAI_SEMCONV: "true" },
    },
  },
  nooa: { runtime: python("nooa", "nooa==0.0.10"), env: LITELLM, runs: { "": {} } },
  genkit: {
    runtime: node(
      "genkit",
      "genkit@1.42.0",
      "@genkit-ai/google-genai@1.42.0",
      "@opentelemetry/exporter-trace-otlp-proto@0.52.1",
    ),
    runs: { "": {}, "stream": {}, "fail": {} },
  },
  livekit: {
    runtime: python("livekit", "livekit-agents[openai]==1.8.9"),
    runs: { "": {} },
  },
  pipecat: {
    runtime: python("pipecat", "pipecat-ai[anthropic,openai]==1.15.0"),
    runs: { "": {}, "anthropic": { ANTHROPIC_OPEN_TELEMETRY: "false" } },
  },
  "gemini-cli": { runtime: node("gemini_cli", "@google/gemini-cli@0.61.0"), runs: { "": {} } },
  "spring-ai": {
    runtime: maven(
      "spring_ai",
      "shop.Support",
      "src/main/java/shop/Support.java",
      "src/main/resources/application.properties",
    ),
    runs: { "": {}, "stream": {} },
  },
};
