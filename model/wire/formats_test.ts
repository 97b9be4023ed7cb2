import assert from "node:assert/strict";
import { formatAt, FORMATS, replyResponse } from "./formats.ts";
import { readResponse } from "./read_response.ts";

const calls = ["A-1", "B-2"].map((id) => ({
  type: "tool_call",
  id: `call_${id}`,
  name: "lookup",
  arguments: JSON.stringify({ id }),
}));
const text = (text) => ({ type: "text", text });

const REPLY = {
  id: "resp_1",
  model: "m-1",
  choices: [{
    role: "assistant",
    parts: [{ type: "reasoning", text: "Hm." }, text(" Où\n\nest 🏔 data: x ".repeat(40)), ...calls],
  }],
  usage: {
    inputTokens: 900,
    outputTokens: 50,
    cachedTokens: 600,
    cacheWriteTokens: null,
    reasoningTokens: null,
  },
};

const REQUEST = {
  model: "m",
  messages: [
    { role: "system", parts: [text("Be kind.")] },
    {
      role: "user",
      parts: [text("This?"), {
        type: "image",
        mediaType: "image/png",
        url: "data:image/png;base64,AAAA",
        name: null,
      }],
    },
    { role: "assistant", parts: [calls[0]] },
    {
      role: "tool",
      parts: [{
        type: "tool_result",
        id: "call_A-1",
        name: "lookup",
        result: '{"a":1}',
        failed: false,
      }],
    },
  ],
  settings: {
    temperature: 0,
    max_tokens: 99,
    tool_choice: { name: "lookup" },
    schema: { type: "object" },
  },
  tools: [{ name: "lookup", description: "Looks up.", parameters: { type: "object" } }],
};

for (const format of Object.values(FORMATS)) {
  for (const isStreamed of [false, true]) {
    Deno.test(`${format.name} reads back what it writes, streamed: ${isStreamed}`, async () => {
      const path = format.path("m", isStreamed);
      const body = JSON.parse(JSON.stringify(format.writeRequest(REQUEST, isStreamed)));
      assert.equal(formatAt(path), format);
      assert.deepEqual(format.readRequest(body, path), REQUEST);

      const response = replyResponse({ format, path, body }, REPLY);
      assert.equal(response.headers.get("content-type").includes("event-stream"), isStreamed);
      const { id, model, choices: [{ parts }], usage } = await readResponse(format, response);
      assert.deepEqual([id, model, parts], [REPLY.id, REPLY.model, REPLY.choices[0].parts]);
      assert.deepEqual([usage.inputTokens, usage.outputTokens, usage.cachedTokens], [900, 50, 600]);
    });
  }
}
