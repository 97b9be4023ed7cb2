// A program that knows nothing of nodeartifact. Each argument is an API, with or without `+stream`.
import process from "node:process";

const SYSTEM = process.env.SYSTEM ?? "Be kind.";
const QUESTION = "Where is A-1001?";
const SCHEMA = { type: "object", properties: { id: { type: "string" } } };

function lookup({ id }) {
  console.log(`lookup ${id}`);
  return `${id} shipped, checked at ${new Date().toISOString()}`;
}

const openAi = async () => new (await import("openai")).default();

const LOOPS = {
  async chat(stream) {
    const { chat } = await openAi();
    const messages = [{ role: "system", content: SYSTEM }, { role: "user", content: QUESTION }];
    const tools = [{ type: "function", function: { name: "lookup", parameters: SCHEMA } }];
    while (true) {
      const body = { model: "gpt-5-mini", messages, tools };
      const { choices: [{ message }] } = await (stream
        ? chat.completions.stream(body).finalChatCompletion()
        : chat.completions.create(body));
      if (!message.tool_calls?.length) {
        return message.content;
      }
      const [{ id, function: call }] = message.tool_calls;
      const content = lookup(JSON.parse(call.arguments));
      messages.push(message, { role: "tool", tool_call_id: id, content });
    }
  },
  async responses(stream) {
    const { responses } = await openAi();
    const input = [{ role: "user", content: QUESTION }];
    const tools = [{ type: "function", name: "lookup", parameters: SCHEMA }];
    while (true) {
      const body = { model: "gpt-5-mini", instructions: SYSTEM, input, tools };
      const { output } =
        await (stream ? responses.stream(body).finalResponse() : responses.create(body));
      const { call_id, arguments: given, content } = output.at(-1);
      if (!call_id) return content[0].text;
      input.push(...output, {
        type: "function_call_output",
        call_id,
        output: lookup(JSON.parse(given)),
      });
    }
  },
  async anthropic(stream) {
    const client = new (await import("@anthropic-ai/sdk")).default();
    const messages = [{ role: "user", content: QUESTION }];
    const tools = [{ name: "lookup", input_schema: SCHEMA }];
    while (true) {
      const body = { model: "claude-opus-4-6", max_tokens: 99, system: SYSTEM, messages, tools };
      const { content } =
        await (stream ? client.messages.stream(body).finalMessage() : client.messages.create(body));
      const { id, input, text } = content.at(-1);
      if (!id) return text;
      messages.push({ role: "assistant", content }, {
        role: "user",
        content: [{ type: "tool_result", tool_use_id: id, content: lookup(input) }],
      });
    }
  },
  async gemini(stream) {
    const { chats } = new (await import("@google/genai")).GoogleGenAI({});
    const tools = [{ functionDeclarations: [{ name: "lookup", parametersJsonSchema: SCHEMA }] }];
    const chat = chats.create({
      model: "gemini-2.5-flash",
      config: { systemInstruction: SYSTEM, tools },
    });
    for (let message = QUESTION;;) {
      const replies = stream
        ? await Array.fromAsync(await chat.sendMessageStream({ message }))
        : [await chat.sendMessage({ message })];
      const [call] = replies.flatMap(({ functionCalls }) => functionCalls ?? []);
      if (!call) return replies.map(({ text }) => text ?? "").join("");
      const response = { output: lookup(call.args) };
      message = [{ functionResponse: { id: call.id, name: call.name, response } }];
    }
  },
};

for (const word of process.argv.slice(2)) {
  const [api, stream] = word.split("+");
  console.log(await LOOPS[api](stream));
}
