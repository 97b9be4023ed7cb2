import assert from "node:assert/strict";
import { formatToolCall, readMessages } from "./messages.ts";

const args = { city: "Brno" };
const text = JSON.stringify(args);
const lc = (name: string, kwargs: object) => ({ lc: 1, id: ["messages", name], kwargs });

const SHAPES = {
  nodestep: [
    { type: "human", content: "Weather?" },
    { type: "ai", content: null, tool_calls: [{ id: "1", name: "get", arguments: args }] },
    { type: "tool", content: "Sun", tool_call_id: "1", name: "get" },
  ],
  GenAI: [
    { role: "user", parts: [{ type: "text", content: "Weather?" }] },
    { role: "assistant", parts: [{ type: "tool_call", id: "1", name: "get", arguments: args }] },
    { role: "tool", parts: [{ type: "tool_call_response", id: "1", response: "Sun" }] },
  ],
  "Chat Completions": [
    { role: "user", content: "Weather?" },
    { role: "assistant", tool_calls: [{ id: "1", function: { name: "get", arguments: text } }] },
    { role: "tool", content: "Sun", tool_call_id: "1" },
  ],
  Responses: [
    { type: "message", role: "user", content: [{ type: "input_text", text: "Weather?" }] },
    { type: "function_call", id: "fc", call_id: "1", name: "get", arguments: text },
    { type: "function_call_output", call_id: "1", output: "Sun" },
  ],
  Anthropic: [
    { role: "user", content: "Weather?" },
    { role: "assistant", content: [{ type: "tool_use", id: "1", name: "get", input: args }] },
    {
      role: "user",
      content: [{
        type: "tool_result",
        tool_use_id: "1",
        content: [{ type: "text", text: "Sun" }],
      }],
    },
  ],
  Gemini: [
    { role: "user", parts: [{ text: "Weather?" }] },
    { role: "model", parts: [{ functionCall: { id: "1", name: "get", args } }] },
    { role: "user", parts: [{ functionResponse: { id: "1", name: "get", response: "Sun" } }] },
  ],
  LangChain: [
    ["human", "Weather?"],
    lc("AIMessageChunk", { content: "", tool_calls: [{ id: "1", name: "get", args }] }),
    { type: "tool", data: { content: "Sun", tool_call_id: "1" } },
  ],
  "AI SDK": [
    { role: "user", content: [{ type: "text", text: "Weather?" }] },
    {
      role: "assistant",
      content: [{ type: "tool-call", toolCallId: "1", toolName: "get", input: args }],
    },
    {
      role: "tool",
      content: [{ type: "tool-result", toolCallId: "1", output: { type: "text", value: "Sun" } }],
    },
  ],
};

for (const [name, json] of Object.entries(SHAPES)) {
  Deno.test(`${name} messages read into the one shape`, () => {
    const messages = readMessages(json);
    assert.deepEqual(messages, [
      { role: "user", parts: [{ type: "text", text: "Weather?" }] },
      { role: "assistant", parts: [{ type: "tool_call", id: "1", name: "get", arguments: text }] },
      {
        role: "tool",
        parts: [{ type: "tool_result", id: "1", name: "get", result: "Sun", failed: false }],
      },
    ]);
    assert.deepEqual(readMessages(messages), messages);
  });
}

Deno.test("other arrays are not messages", () => {
  const others = [[], {}, [1], [{ type: "user" }], [{ role: "admin", content: "" }], [["a", "b"]]];
  for (const json of [...others, [...SHAPES.GenAI, null]]) assert.equal(readMessages(json), null);
});

Deno.test("an embedded image becomes a data URL in every shape", () => {
  const data = "iVBORw0KGgoAAAA";
  const url = `data:image/png;base64,${data}`;
  const content = [
    { type: "image_url", image_url: { url } },
    { type: "input_image", image_url: url },
    { type: "image", source: { type: "base64", media_type: "image/png", data } },
    { type: "blob", modality: "image", mime_type: "image/png", content: data },
    { type: "file", mediaType: "image/*", data },
    { inlineData: { mimeType: "image/png", data } },
  ];
  const image = { type: "image", mediaType: "image/png", url, name: null };
  assert.deepEqual(readMessages([{ role: "user", content }])![0].parts, content.map(() => image));
  const [result] = readMessages([{ role: "tool", content: [content[2]] }])!;
  assert.deepEqual(result.parts[1], image);
});

Deno.test("reasoning is apart from the answer, and nothing unknown is dropped", () => {
  const content = [{ type: "thinking", thinking: "Hm" }, { type: "chart", points: [1] }];
  assert.deepEqual(readMessages([{ role: "assistant", content }])![0].parts, [
    { type: "reasoning", text: "Hm" },
    { type: "text", text: '{"type":"chart","points":[1]}' },
  ]);
  const listing = [{ type: "file", name: "a.txt" }];
  const [part] = readMessages([{ role: "tool", content: listing }])![0].parts;
  assert.equal(part.type === "tool_result" && part.result, JSON.stringify(listing));
});

Deno.test("a tool call reads as one line", () => {
  const line = (json: string) => formatToolCall({ name: "run", arguments: json });
  assert.equal(
    line('{"sql":"SELECT 1","ids":[9007199254740993]}'),
    'run(sql: "SELECT 1", ids: [9007199254740993])',
  );
  assert.equal(line("A-1"), "run(A-1)");
});
