// Reruns side by side, under the test runner that RUNNER names.
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import {
  Command,
  interrupt,
  MemorySaver,
  MessagesAnnotation,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { enableTracing, exporters, flushTraces, instrument } from "nodeartifact";
import { DivergenceError, rerun } from "nodeartifact/testing";
import { z } from "zod";

const { describe, it } = await import(process.env.RUNNER);
const sideBySide = describe.concurrent ??
  ((name, tests) => describe(name, { concurrency: true }, tests));

let realCalls = 0;
class Model extends BaseChatModel {
  _llmType() {
    return "counting";
  }
  _generate(messages) {
    const id = `call_${++realCalls}`;
    const last = messages.at(-1);
    const calls = last.type === "tool" ? [] : [{ id, name: "refund", args: { order: last.text } }];
    const message = new AIMessage({ content: calls.length ? "" : last.text, tool_calls: calls });
    return Promise.resolve({ generations: [{ text: message.text, message }] });
  }
}
const model = new Model({});
const refund = tool(({ order }) => `${interrupt(`Refund ${order}?`)} ${order} ${++realCalls}`, {
  name: "refund",
  description: "Refunds an order.",
  schema: z.object({ order: z.string() }),
});
const agentWith = (rules) =>
  instrument(
    new StateGraph(MessagesAnnotation)
      .addNode(
        "think",
        async ({ messages }) => ({
          messages: [await model.invoke([["system", rules], ...messages])],
        }),
      )
      .addNode("tools", new ToolNode([refund]))
      .addEdge(START, "think").addEdge("tools", "think").addConditionalEdges(
        "think",
        toolsCondition,
      )
      .compile({ checkpointer: new MemorySaver() }),
  );
// Long enough that the recording as one document is read in parts.
const RULES = "Be kind. ".repeat(40_000);
const agent = agentWith(RULES);
const on = (thread_id) => ({ configurable: { thread_id } });

const folder = mkdtempSync("recordings-");
enableTracing({ exporters: [exporters.jsonl(folder)] });
const answers = new Map();
for (const order of ["A-1", "B-2", "C-3"]) {
  await agent.invoke({ messages: [{ role: "user", content: order }] }, on(order));
  const { messages } = await agent.invoke(new Command({ resume: "approved" }), on(order));
  answers.set(order, messages.at(-1).text);
}
await flushTraces();
enableTracing({ exporters: [] });
const recordedCalls = realCalls;

sideBySide("rerun", () => {
  for (const [order, answer] of answers) {
    it(`gives the answer for ${order}`, async () => {
      const work = ({ input }) => agent.invoke(input, on(`again ${order}`));
      const { messages } = await rerun(`${folder}/${order}.jsonl`, work);
      assert.deepEqual([messages.at(-1).text, realCalls], [answer, recordedCalls]);
    });
  }
  it("reads one large document with logs, and finds a divergence", async () => {
    const resourceSpans = readFileSync(`${folder}/A-1.jsonl`, "utf8").trim().split("\n")
      .flatMap((line) => JSON.parse(line).resourceSpans);
    const { traceId, spanId } = resourceSpans[0].scopeSpans[0].spans[0];
    const resourceLogs = [{
      scopeLogs: [{ logRecords: [{ traceId, spanId, body: { stringValue: "Hi" } }] }],
    }];
    const padding = resourceSpans.concat(resourceSpans);
    writeFileSync(
      `${folder}/one.json`,
      `${JSON.stringify({ resourceSpans: padding })}\n${JSON.stringify({ resourceLogs })}`,
    );
    const work = ({ input }) => agentWith(`${RULES}Be brief.`).invoke(input, on("changed"));
    await assert.rejects(rerun(`${folder}/one.json`, work), (error) => {
      assert.match(error.message, /model call 1, .*think.*Be brief/s);
      return error instanceof DivergenceError;
    });
  });
});
