import assert from "node:assert/strict";
import { instrument, withSpan } from "../../mod.ts";
import { ANSWER, LOOKUP, provider } from "../library/providers.ts";
import { HAS_OPENSSL, slowTlsProxy } from "../library/slow_tls.ts";
import { receiver, ROOT, runDeno } from "../library/support.ts";
import { startServer } from "../support/server.ts";
import { recordingFolder } from "./support.ts";

const MODELS = {
  chat: "gpt-5-mini",
  responses: "gpt-5-mini",
  anthropic: "claude-opus-4-6",
  gemini: "gemini-2.5-flash",
};
const PROXY_VARIABLES = ["HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"]
  .flatMap((name) => [name, name.toLowerCase()]);
const AGENT = [Deno.execPath(), "run", "-A", "--quiet", "tests/rerun/programs/agent.ts"];

/** A recording of the program's loop, once for each API. */
async function recordingOf(recordings, apis, turns = [LOOKUP, ANSWER]) {
  await using api = provider(turns);
  const { chat } = instrument(api.openai(), recordings.options);
  const loop = async (model) => {
    const messages = [{ role: "system", content: "Be kind." }, {
      role: "user",
      content: "Where is A-1001?",
    }];
    const { choices: [{ message }] } = await chat.completions.create({ model, messages });
    const content = `A-1001 shipped, checked at ${new Date().toISOString()}`;
    messages.push(message, { role: "tool", tool_call_id: "call_1", content });
    await chat.completions.create({ model, messages });
  };
  const { file } = await recordings.record(() =>
    withSpan("agent", { kind: "AGENT", ...recordings.options }, async () => {
      for (const name of apis) await loop(MODELS[name.split("+")[0]]);
    })
  );
  return file;
}

const rerun = (args, command, env = {}) =>
  runDeno(`${ROOT}main.ts`, { args: ["rerun", ...args, "--", ...command], env });

Deno.test("the real clients get the recorded answers in each format, streamed or not", async () => {
  using recordings = recordingFolder();
  const apis = Object.keys(MODELS).flatMap((api) => [api, `${api}+stream`]);
  const file = await recordingOf(recordings, apis);
  assert.deepEqual(await rerun([file, "--run-tools"], [...AGENT, ...apis]), {
    code: 0,
    stdout: apis.map(() => `lookup A-1001\n${ANSWER.text}`).join("\n"),
    stderr: "nodeartifact: The run went as recorded: 16 requests.",
  });
});

Deno.test("nothing real happens, and a run that leaves the recording fails", async (t) => {
  using recordings = recordingFolder();
  const file = await recordingOf(recordings, ["chat"]);
  await t.step("it stops before the first tool call", async () => {
    const { code, stdout, stderr } = await rerun([file], [...AGENT, "chat+stream"]);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(
      stderr,
      /^nodeartifact: Stopped, because .*lookup\(id: "A-1001"\).*--run-tools\.$/m,
    );
  });
  await t.step("a new prompt is shown as a diff", async () => {
    const { code, stderr } = await rerun([file, "--run-tools"], [...AGENT, "chat"], {
      SYSTEM: "Be brief.",
    });
    assert.equal(code, 1);
    assert.match(
      stderr,
      /^nodeartifact: First divergence: model call 1, .*\n.*\n.*Be \[-kind-\]\{\+brief\+\}/m,
    );
  });
  await t.step("the program gets no real key, and unmade calls fail it", async () => {
    const script = 'console.log(Deno.env.get("OPENAI_API_KEY"))';
    const { code, stdout, stderr } = await rerun([file], [Deno.execPath(), "eval", script], {
      OPENAI_API_KEY: "real",
    });
    assert.deepEqual([code, stdout], [1, "rerun-OPENAI_API_KEY-placeholder"]);
    assert.match(stderr, /model call 1, .* was not made[^]*No request came/);
  });
  await t.step("a program or a source that is not there is named", async () => {
    assert.match(
      (await rerun([file], ["no-such-program"])).stderr,
      /Cannot run no-such-program: there is no such/,
    );
    assert.match((await rerun(["none.jsonl"], AGENT)).stderr, /"none.jsonl" is neither/);
  });
});

Deno.test({
  name: "a fixed address of a model stops the rerun, and other HTTPS services are reached",
  ignore: !HAS_OPENSSL,
  async fn() {
    using recordings = recordingFolder();
    await using service = receiver(() => new Response("reached"));
    await using model = await slowTlsProxy(service.url, 0);
    await using other = await slowTlsProxy(service.url, 0);
    // Unlike 127.0.0.1, this name is not kept from the proxy.
    const [modelUrl, otherUrl] = [model, other].map(({ url }) =>
      url.replace("127.0.0.1", "localhost")
    );
    const attributes = { "server.address": "localhost", "server.port": +new URL(modelUrl).port };
    const { file } = await recordings.record(() =>
      withSpan(
        "chat",
        { model: "m", input: "Hi", attributes, ...recordings.options },
        () => "Hello",
      )
    );
    const script = `
      const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "Hi" }] });
      const ask = (base) => fetch(base + "/chat/completions", { method: "POST", body });
      await ask(Deno.env.get("OPENAI_BASE_URL"));
      console.log(await ask(Deno.args[0]).then((answer) => answer.text(), () => "refused"));`;
    const rerunWith = (url, { certificate }) =>
      rerun([file], [Deno.execPath(), "eval", script, url], {
        ...Object.fromEntries(PROXY_VARIABLES.map((name) => [name, ""])),
        DENO_CERT: certificate,
      });
    const fixed = await rerunWith(modelUrl, model);
    assert.deepEqual([fixed.code, fixed.stdout, service.requests.length], [1, "refused", 0]);
    assert.match(fixed.stderr, /would have asked the real model at localhost/);
    const { code, stdout, stderr } = await rerunWith(otherUrl, other);
    assert.deepEqual([code, stdout], [0, "reached"], stderr);
  },
});

Deno.test("a recorded error is sent again, and a program that failed then may fail now", async () => {
  using recordings = recordingFolder();
  const file = await recordingOf(recordings, ["anthropic"], [{ status: 429, text: "Slow down" }]);
  const { code, stderr } = await rerun([file], [...AGENT, "anthropic"]);
  assert.equal(code, 0);
  assert.match(stderr, /429 .*Slow down[^]*went as recorded: 1 request/);
});

Deno.test("a fix is tried from a trace on the server, compared, and saved", async () => {
  using recordings = recordingFolder();
  await using server = await startServer({ basePath: "/traces" });
  await using live = provider([{ text: "It is lost." }]);
  const file = await recordingOf(recordings, ["chat"]);
  await runDeno(`${ROOT}main.ts`, { args: ["import", file, "--server", server.url] });
  const { traces: [{ traceId }] } = await server.json("/api/v1/traces");
  const saved = `${recordings.path}/new.jsonl`;
  const flags = ["--run-tools", "--replace", "lookup=Timed out"];
  const env = {
    OPENAI_BASE_URL: live.options.baseURL,
    OPENAI_API_KEY: "real",
    NODEARTIFACT_SERVER: server.url,
  };
  const tried = await rerun(
    [`${server.url}/traces/${traceId}`, ...flags, "--live-from", "divergence", "--save", saved],
    [...AGENT, "chat+stream"],
    env,
  );
  assert.deepEqual([tried.code, tried.stdout], [0, "lookup A-1001\nIt is lost."], tried.stderr);
  assert.deepEqual(live.sent().map(({ messages }) => messages.at(-1).content), ["Timed out"]);
  assert.equal(live.requests[0].headers.get("authorization"), "Bearer real");

  const { traces: [again] } = await server.json("/api/v1/traces");
  assert.deepEqual([again.rerunOf, again.labels, again.modelCalls], [traceId, [
    `rerun of ${traceId.slice(0, 8)}`,
  ], 2]);
  assert.ok(tried.stderr.includes(`${server.url}/compare?a=${traceId}&b=${again.traceId}`));

  const offline = await rerun([saved, ...flags], [...AGENT, "responses"], env);
  assert.deepEqual(
    [offline.code, offline.stdout, live.sent().length],
    [0, tried.stdout, 1],
    offline.stderr,
  );

  assert.deepEqual(
    await Promise.all(
      ["rerun:*", "-rerun:*"].map(async (q) =>
        (await server.json(`/api/v1/traces?q=${q}`)).traces.map((trace) => trace.traceId)
      ),
    ),
    [[again.traceId], [traceId]],
  );
  await runDeno(`${ROOT}main.ts`, { args: ["delete", traceId], env });
  const diff = await runDeno(`${ROOT}main.ts`, { args: ["diff", again.traceId], env });
  assert.match(diff.stderr, /rerun of the recording \w{8}, which is not here\. Import/);
});

Deno.test("a program that ran a tool by itself is not started without --run-tools", async () => {
  using recordings = recordingFolder();
  await using api = provider();
  const { chat } = instrument(api.openai(), recordings.options);
  const { file } = await recordings.record(async () => {
    withSpan("tool_execution.refund", { input: "A-1", ...recordings.options }, () => "Refunded");
    await chat.completions.create({
      model: MODELS.chat,
      messages: [{ role: "user", content: "Hi" }],
    });
  });
  const { code, stdout, stderr } = await rerun([file], [Deno.execPath(), "eval", "console.log(1)"]);
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /the recording has tool refund, .*--run-tools/);
});
