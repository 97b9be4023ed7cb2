// Records real agents against the mock model, stops the model, and runs them again.
import assert from "node:assert/strict";
import { cliArgs, MAIN, runCli } from "../../tests/support/process.ts";
import { startServer, tempFolder } from "../../tests/support/server.ts";
import { runSender } from "../senders/run_sender.ts";
import { node } from "../senders/runtimes.ts";
import { type Sender, SENDERS } from "../senders/senders.ts";
import { startMockModel } from "../support/mock_model/mod.ts";

const FRAMEWORKS: Record<string, Sender> = {
  ...SENDERS,
  "ai-sdk": {
    runtime: node(
      "ai_sdk",
      "ai@6.0.346",
      "@ai-sdk/openai@3.0.141",
      "@ai-sdk/anthropic@3.0.146",
      "@opentelemetry/sdk-trace-node@2.12.2",
      "@opentelemetry/exporter-trace-otlp-proto@0.223.3",
      "zod@4.6.7",
    ),
    runs: {},
  },
};

/** These programs do not read OTEL_RESOURCE_ATTRIBUTES, by which a rerun names its recording. */
const UNLABELLED = ["adk-js", "ai-sdk", "genkit"];

/** Each framework, with the options of its program. */
const RUNS = [
  ["adk", "stream"],
  ["adk-js", ""],
  ["agent-framework", ""],
  ["ai-sdk", "stream"],
  ["ai-sdk", "anthropic"],
  ["genkit", "stream"],
  ["langgraph", ""],
  ["langgraph", "anthropic stream"],
  ["openai-agents", "stream"],
  ["pydantic-ai", ""],
  ["pydantic-ai", "anthropic stream"],
  ["pydantic-ai", "gemini"],
  ["strands", ""],
];

/** The same program, started by `nodeartifact rerun`. */
function underRerun(sender: Sender, flags: string[]): Sender {
  const config = MAIN.replace(/main\.ts$/, "deno.json");
  const cli = [Deno.execPath(), ...cliArgs([], ["--cached-only", "--config", config])];
  return {
    ...sender,
    env: { ...sender.env, DENO_DIR: denoCache(), DENO_NO_UPDATE_CHECK: "1" },
    runtime: async () => [...cli, "rerun", ...flags, "--", ...await sender.runtime()],
  };
}

/** The program runs in an empty home, where Deno would find no packages. */
function denoCache(): string {
  const { stdout } = new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync();
  return JSON.parse(new TextDecoder().decode(stdout)).denoDir;
}

const lastLine = (printed: string): string | undefined => printed.trim().split("\n").at(-1);

for (const [name, options] of RUNS) {
  Deno.test(`${name} ${options}: runs again with no model, and not without --run-tools`, async () => {
    using folder = tempFolder();
    await using server = await startServer();
    const file = `${folder.path}/run.jsonl`;
    const model = startMockModel();
    const env = { ...model.env, OTEL_EXPORTER_OTLP_ENDPOINT: server.url };
    const recorded = await runSender(FRAMEWORKS[name], options, env)
      .finally(() => model[Symbol.asyncDispose]());
    await runCli(["export", "--server", server.url, "-o", file]);

    const again = await runSender(
      underRerun(FRAMEWORKS[name], [file, "--run-tools"]),
      options,
      env,
    );
    assert.equal(lastLine(again), lastLine(recorded));
    const { traces } = await server.json("/api/v1/traces");
    assert.equal(traces[0].rerunOf, UNLABELLED.includes(name) ? null : traces.at(-1).traceId);
    await assert.rejects(
      runSender(underRerun(FRAMEWORKS[name], [file]), options, env),
      /nodeartifact: Stopped, because .*--run-tools/,
    );
  });
}
