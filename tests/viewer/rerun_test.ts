import assert from "node:assert/strict";
import { instrument, withSpan } from "../../mod.ts";
import { readProviders } from "../../server/rerun/providers.ts";
import { rerun } from "../../testing.ts";
import { ANSWER, GPT, LOOKUP, provider } from "../library/providers.ts";
import { recordingFolder } from "../rerun/support.ts";
import { assertAccessible, BROWSER_TEST, openBrowser } from "../support/browser.ts";
import { run } from "../support/process.ts";
import { JSON_TYPE, startServer } from "../support/server.ts";
import { assertFitsAPhone, becomes, figures, MARKUP, texts } from "./page_support.ts";

const QUESTION = `Where is $(touch pwned) \`A-1001\`? ${MARKUP}\nJSON\n'"`;
const TOOLS = [{ type: "function", function: { name: "lookup", parameters: { type: "object" } } }];

/** Sends a server the trace of a class that asks twice, and gives the class and its last call. */
async function recordDesk(server, recordings, options = {}) {
  await using api = provider([LOOKUP, ANSWER]);
  const { chat } = instrument(api.openai());
  class Desk {
    async answer(content) {
      const messages = [{ role: "system", content: "Be kind." }, { role: "user", content }];
      const ask = () =>
        chat.completions.create({ model: GPT, messages, tools: TOOLS, temperature: 0.5 });
      messages.push((await ask()).choices[0].message);
      const result = withSpan(
        "tool_execution.lookup",
        { input: { id: "A-1001" } },
        () => "shipped",
      );
      messages.push({ role: "tool", tool_call_id: "call_1", content: result });
      return (await ask()).choices[0].message.content;
    }
  }
  const desk = instrument(new Desk(), { ...recordings.options, ...options });
  const { file } = await recordings.record(() => desk.answer(QUESTION));
  const request = JSON.parse(Deno.readTextFileSync(file));
  await server.send(request);
  const { traceId, spanId } = request.resourceSpans[0].scopeSpans[0].spans.findLast(({ name }) =>
    name.startsWith("chat")
  );
  return { desk, traceId, call: `/traces/${traceId}/spans/${spanId}` };
}

Deno.test(
  "Save as test gives a recording that its test runs, and the rerun links to it",
  BROWSER_TEST,
  async () => {
    using recordings = recordingFolder();
    await using server = await startServer();
    const { desk, traceId } = await recordDesk(server, recordings);
    await using browser = await openBrowser(server.url);
    const { page } = browser;
    await browser.visit(`/traces/${traceId}`);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.click("text=Save as test"),
    ]);
    const name = download.suggestedFilename();
    await download.saveAs(`${recordings.path}/${name}`);
    await assertAccessible(page);
    await assertFitsAPhone(page);

    assert.match(await page.textContent("main"), /inside a tool, also add runTools/);
    const source = await page.textContent("#test");
    const body = source.replace(/^import .*$/gm, "").replace("import.meta.url", "base");
    let test;
    new Function("test", "assert", "rerun", "agent", "base", body)(
      (_, work) => test = work,
      assert,
      rerun,
      desk,
      `file://${recordings.path}/`,
    );
    const { file } = await recordings.record(test);
    await server.send(JSON.parse(Deno.readTextFileSync(file)));
    await page.click("text=Any language");
    await becomes(() => texts(page, "#test"), [
      `nodeartifact rerun ${name} --run-tools -- node agent.js`,
    ]);

    const { traces: [again] } = await server.json("/api/v1/traces");
    await browser.visit(`/traces/${again.traceId}`);
    assert.deepEqual(await texts(page, ".trace-title .run-label"), [
      `rerun of ${traceId.slice(0, 8)}`,
    ]);
    await page.click("text=Compare with the recording");
    await page.waitForSelector("text=The runs did the same");
  },
);

Deno.test("Save as test says why a recording could not be run", async () => {
  using recordings = recordingFolder();
  await using server = await startServer();
  const { traceId } = await recordDesk(server, recordings, { captureContent: false });
  const page = await (await fetch(`${server.url}/test?trace=${traceId}`)).text();
  assert.match(page, /cannot be run again:.*model call 1, .* has no recorded prompt/);
});

Deno.test(
  "Copy as request gives a command that sends the call, in each API",
  BROWSER_TEST,
  async () => {
    using recordings = recordingFolder();
    await using server = await startServer();
    await using api = provider();
    const { call } = await recordDesk(server, recordings);
    await using browser = await openBrowser(server.url);
    const { page } = browser;
    await browser.visit(call);
    await page.click("text=Copy as request");
    await page.waitForSelector("#curl");
    await assertAccessible(page);
    await assertFitsAPhone(page);
    // A stand-in for curl prints what the shell hands it.
    const send = async () => {
      const script = `curl() { printf '%s\\n' "$@"; cat; }\n${await page.textContent("#curl")}`;
      const env = { OPENAI_BASE_URL: api.options.baseURL, OPENAI_API_KEY: "key" };
      const { stdout } = await run(["sh", "-c", script], { env, cwd: recordings.path });
      const at = stdout.indexOf("{");
      assert.deepEqual(JSON.parse(stdout.slice(at)), JSON.parse(await page.textContent("#json")));
      return { head: stdout.slice(0, at), body: JSON.parse(stdout.slice(at)) };
    };
    const { head, body } = await send();
    assert.ok(
      head.startsWith(`${api.options.baseURL}/chat/completions\n`) && head.includes("Bearer key"),
    );
    assert.deepEqual([body.model, body.temperature, body.tools, body.messages[1].content], [
      GPT,
      0.5,
      TOOLS,
      QUESTION,
    ]);
    assert.deepEqual(body.messages.at(-1), {
      role: "tool",
      tool_call_id: "call_1",
      content: "shipped",
    });

    await browser.visit(`${call}/request?api=anthropic`);
    assert.deepEqual((await send()).body.messages[1].content[1], {
      type: "tool_use",
      id: "call_1",
      name: "lookup",
      input: { id: "A-1001" },
    });
    await browser.visit(`${call}/request?api=gemini`);
    assert.equal((await send()).body.contents[2].parts[0].functionResponse.name, "lookup");
    await browser.visit(`${call}/request?api=responses`);
    assert.deepEqual((await send()).body.input.at(-1), {
      type: "function_call_output",
      call_id: "call_1",
      output: "shipped",
    });
  },
);

Deno.test(
  "Try sends the edited call, and shows its answer beside the recorded one",
  BROWSER_TEST,
  async () => {
    using recordings = recordingFolder();
    const stalling = { text: "It is on its way.", cut: 3 };
    await using api = provider([{ text: "It is lost." }, LOOKUP, stalling, {
      status: 401,
      text: "Bad key sesame",
    }]);
    const providers = readProviders([
      `openai=${api.options.baseURL}`,
      `anthropic=${api.options.baseURL}`,
    ], (name) => name.endsWith("KEY") ? "sesame" : undefined);
    await using server = await startServer({ providers });
    const { call } = await recordDesk(server, recordings);
    await using browser = await openBrowser(server.url);
    const { page } = browser;
    await browser.visit(call);
    await page.click("a:text-is('Try')");
    await page.waitForSelector("html[data-hydrated] .try");
    assert.doesNotMatch(await page.content(), new RegExp(`sesame|${api.options.baseURL}`));
    const answer = '.try-answer[aria-label="New"]';
    const shows = (text) => page.waitForSelector(`${answer} :text("${text}"):visible`);

    await page.fill('[aria-label="Message 4: Result of lookup"]', "lost");
    await page.fill("[name=temperature]", "0");
    await page.fill("[name=model]", "gpt-5");
    await page.click("button:text('Send')");
    await page.waitForSelector(`${answer} .figures`);
    await shows("It is lost.");
    const [{ model, temperature, stream, messages, tools }] = api.sent();
    assert.deepEqual([model, temperature, stream, messages.at(-1).content, tools], [
      "gpt-5",
      0,
      true,
      "lost",
      TOOLS,
    ]);
    assert.equal(api.requests[0].headers.get("authorization"), "Bearer sesame");
    const { Tokens, Cost } = await figures(page, answer);
    assert.deepEqual([Tokens, Cost], ["1,000 in 50 out", "$0.00108"]);
    assert.equal((await figures(page, '.try-answer[aria-label="Recorded"]')).Cost, "$0.000215");
    await assertAccessible(page);
    await assertFitsAPhone(page);

    await page.selectOption("[name=provider]", "anthropic");
    await page.click("button:text('Send')");
    await shows("A-1001");
    assert.equal(api.requests[1].path, "/v1/messages");

    await page.selectOption("[name=provider]", "openai");
    await page.click("button:text('Send')");
    await shows("It is on i");
    await page.click("button:text('Stop')");
    await becomes(() => api.stalled.size, 0);
    await page.click("button:text('Send')");
    await shows("401 Bad key [REDACTED]");
  },
);

Deno.test("Try is closed without a provider, to the read token, and to a page's own address", async () => {
  using recordings = recordingFolder();
  await using api = provider();
  const request = {
    model: GPT,
    messages: [{ role: "user", parts: [{ type: "text", text: "Hi" }] }],
    settings: {},
    tools: [],
  };
  const statusOf = async (options, token, attempt) => {
    await using server = await startServer({
      token: "the-full-token",
      readToken: "the-read-token",
      ...options,
    });
    const { call } = await recordDesk(server, recordings);
    const response = await fetch(`${server.url}${call}/try`, {
      method: "POST",
      headers: { ...JSON_TYPE, authorization: `Bearer the-${token}-token` },
      body: JSON.stringify({ provider: "openai", request, ...attempt }),
    });
    await response.text();
    return response.status;
  };
  const on = { providers: readProviders([`openai=${api.options.baseURL}`], () => undefined) };
  assert.equal(await statusOf({}, "full"), 403);
  assert.equal(await statusOf(on, "read"), 403);
  assert.equal(await statusOf(on, "full", { baseUrl: api.options.baseURL }), 400);
  assert.equal(await statusOf(on, "full", { provider: "gemini" }), 400);
  assert.equal(api.sent().length, 0);
  assert.equal(await statusOf(on, "full"), 200);
  assert.throws(() => readProviders(["openai"], () => undefined), /set OPENAI_API_KEY/);
  assert.throws(
    () => readProviders(["mistral"], () => undefined),
    /one of openai, anthropic, gemini/,
  );
});
