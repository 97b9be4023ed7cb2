import { GoogleGenAI } from "@google/genai";
import assert from "node:assert/strict";
import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { z } from "zod";
import { instrument, withSpan } from "../../mod.ts";
import { rerun } from "../../testing.ts";
import { ANSWER, CLAUDE, EMBEDDER, GPT, LOOKUP, provider } from "../library/providers.ts";
import { collect, recordingFolder, rejection } from "./support.ts";

const QUESTION = [{ role: "user", content: "Where is A-1001?" }];
const PARAMETERS = { type: "object", properties: { id: { type: "string" } } };

/** A tool loop over each API. `run` gives a tool's result. */
const LOOPS = {
  async chat({ openai }, run, stream) {
    const messages = [...QUESTION];
    const tools = [{ type: "function", function: { name: "lookup", parameters: PARAMETERS } }];
    while (true) {
      const body = { model: GPT, messages, tools };
      const { choices: [{ message }] } = await (stream
        ? openai.chat.completions.stream(body).finalChatCompletion()
        : openai.chat.completions.create(body));
      if (!message.tool_calls?.length) {
        return message.content;
      }
      const [{ id, function: { arguments: given } }] = message.tool_calls;
      messages.push(message, { role: "tool", tool_call_id: id, content: run(JSON.parse(given)) });
    }
  },
  async responses({ openai }, run, stream) {
    const input = [...QUESTION];
    const tools = [{ type: "function", name: "lookup", parameters: PARAMETERS }];
    while (true) {
      const body = { model: GPT, instructions: "Be kind.", input, tools };
      const { output } = await (stream
        ? openai.responses.stream(body).finalResponse()
        : openai.responses.create(body));
      const { call_id, arguments: given } = output.at(-1);
      if (!call_id) {
        return output.at(-1).content[0].text;
      }
      input.push(...output, {
        type: "function_call_output",
        call_id,
        output: run(JSON.parse(given)),
      });
    }
  },
  async anthropic({ anthropic }, run, stream) {
    const messages = [...QUESTION];
    const tools = [{ name: "lookup", input_schema: PARAMETERS }];
    while (true) {
      const body = { model: CLAUDE, max_tokens: 99, system: "Be kind.", messages, tools };
      const { content } = await (stream
        ? anthropic.messages.stream(body).finalMessage()
        : anthropic.messages.create(body));
      const { id, input, text } = content.at(-1);
      if (!id) {
        return text;
      }
      assert.equal(content[0].signature, "c2lnbmVk");
      messages.push({ role: "assistant", content }, {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: id, content: run(input) }],
      });
    }
  },
};

const clientsOf = (api, { options }) => ({
  openai: instrument(api.openai(), options),
  anthropic: instrument(api.anthropic(), options),
});

for (const [name, loop] of Object.entries(LOOPS)) {
  Deno.test(`a tool loop over ${name} reruns, streamed or not`, async () => {
    using recordings = recordingFolder();
    await using api = provider([LOOKUP, ANSWER]);
    const clients = clientsOf(api, recordings);
    let runs = 0;
    const lookup = () => `shipped ${++runs}`;
    const traced = (input) =>
      withSpan("tool_execution.lookup", { input, ...recordings.options }, lookup);
    const { file } = await recordings.record(() => loop(clients, traced, false));
    const bare = { openai: api.openai(), anthropic: api.anthropic() };
    for (
      const [given, stream] of [[clients, false], [clients, true], [bare, false], [bare, true]]
    ) {
      assert.equal(await rerun(file, () => loop(given, traced, stream)), ANSWER.text);
    }
    assert.deepEqual([api.sent().length, runs], [2, 1]);
  });

  Deno.test(`over ${name}, a tool that is not traced is not handed out`, async () => {
    using recordings = recordingFolder();
    await using api = provider([LOOKUP, ANSWER]);
    const clients = clientsOf(api, recordings);
    let runs = 0;
    const work = () => loop(clients, () => (runs++, "shipped"), true);
    const { file } = await recordings.record(work);
    assert.match(
      await rejection(rerun(file, work), "RerunError"),
      /lookup\(id: "A-1001"\).*runTools/,
    );
    assert.equal(await rerun(file, work, { runTools: true }), ANSWER.text);
    assert.deepEqual([api.sent().length, runs], [2, 2]);
    await rejection(rerun(file, work, { liveFrom: 1 }), "RerunError");
    assert.deepEqual([api.sent().length, runs], [3, 2]);
  });
}

Deno.test("the SDK's own tool loop, parsing, embeddings and errors work from a recording", async () => {
  using recordings = recordingFolder();
  await using api = provider([LOOKUP, ANSWER, { text: '{"total":80}' }, {
    status: 429,
    text: "Slow",
  }]);
  const { openai } = clientsOf(api, recordings);
  let runs = 0;
  const lookup = {
    name: "lookup",
    parameters: PARAMETERS,
    parse: JSON.parse,
    function: () => ({ run: ++runs }),
  };
  const body = { model: GPT, messages: QUESTION };
  const response_format = zodResponseFormat(z.object({ total: z.number() }), "sum");
  const work = async () => [
    await openai.chat.completions.runTools({
      ...body,
      tools: [{ type: "function", function: lookup }],
    })
      .finalContent(),
    (await openai.chat.completions.parse({ ...body, response_format })).choices[0].message.parsed,
    (await openai.embeddings.create({ model: EMBEDDER, input: "ship, ship" })).data[0].embedding,
    await openai.chat.completions.create(body)
      .catch((error) => [error instanceof OpenAI.RateLimitError, error.message]),
  ];
  const { file, value } = await recordings.record(work);
  assert.deepEqual(value, [ANSWER.text, { total: 80 }, [0, 2, 0], [true, "429 Slow"]]);
  assert.deepEqual(await rerun(file, work), value);
  assert.deepEqual([api.sent().length, runs], [5, 1]);
});

Deno.test("an answer cites the sources that it cited when it was recorded", async () => {
  using recordings = recordingFolder();
  const citations = [{ type: "char_location", cited_text: "Shipped", document_index: 0 }];
  const annotations = [{ type: "url_citation", url: "https://shop.example.com", end_index: 3 }];
  const content = [{ type: "text", text: "It " }, { type: "text", text: "shipped", citations }];
  const parts = [{ type: "output_text", text: "Yes", annotations }];
  const output = [{ type: "message", role: "assistant", content: parts }];
  await using api = provider([
    { body: JSON.stringify({ type: "message", model: CLAUDE, content, stop_reason: "end_turn" }) },
    { body: JSON.stringify({ object: "response", model: GPT, status: "completed", output }) },
  ]);
  const { openai, anthropic } = clientsOf(api, recordings);
  const body = { model: CLAUDE, max_tokens: 99, messages: QUESTION };
  const work = (stream) => async () => [
    (await (stream
      ? anthropic.messages.stream(body).finalMessage()
      : anthropic.messages.create(body)))
      .content[1].citations,
    (await openai.responses.create({ model: GPT, input: "Sure?" })).output[0].content[0]
      .annotations,
  ];
  const { file } = await recordings.record(work(false));
  for (const stream of [false, true]) {
    assert.deepEqual(await rerun(file, work(stream)), [citations, annotations]);
  }
});

Deno.test("a stream that broke off does so again", async () => {
  using recordings = recordingFolder();
  await using api = provider([{ ...ANSWER, cut: 3, then: [{ error: { message: "Overloaded" } }] }]);
  const { openai } = clientsOf(api, recordings);
  const work = async () => {
    let text = "";
    try {
      const stream = await openai.chat.completions.create({
        model: GPT,
        messages: QUESTION,
        stream: true,
      });
      for await (const { choices } of stream) text += choices[0].delta.content;
    } catch ({ message }) {
      return [text, message];
    }
  };
  const { file } = await recordings.record(work);
  assert.deepEqual(await rerun(file, work), ["It has shi", "Overloaded"]);
});

Deno.test("a client that the library does not know is answered too, and its run can be saved", async () => {
  using recordings = recordingFolder();
  await using api = provider([ANSWER]);
  const { openai } = clientsOf(api, recordings);
  const model = "gemini-2.5-flash";
  const { file } = await recordings.record(() =>
    openai.chat.completions.create({ model, messages: QUESTION })
  );
  const { models } = new GoogleGenAI({
    apiKey: "none",
    httpOptions: { baseUrl: api.options.baseURL },
  });
  const work = async ({ input }) =>
    (await collect(models.generateContentStream({ model, contents: input }))).map(({ text }) =>
      text
    );
  assert.deepEqual(await rerun(file, work, { save: true }), ["It", " has", " shipped."]);
  assert.match(Deno.readTextFileSync(file), /gcp\.gemini/);
  assert.deepEqual(await rerun(file, work), ["It", " has", " shipped."]);
  assert.match(
    await rejection(rerun(file, () => work({ input: "Hello" }))),
    /differs in its prompt/,
  );
  assert.equal(api.sent().length, 1);
});
