import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { RunnableLambda } from "@langchain/core/runnables";
import { START, StateGraph } from "@langchain/langgraph";
import { instrument, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { z } from "zod";
import { ScriptedModel } from "../../examples/scripted_model.ts";
import { chain, Log, ORDER_TREE, orderGraph, orderModel, QUESTION } from "./agents.ts";
import { json, recorder } from "./support.ts";

const saying = (text, tokens = [10, 1]) => new ScriptedModel([{ text, tokens }]);

Deno.test("a graph made a tool by asTool() runs under that tool's span", async () => {
  const { tracerProvider, ...spans } = recorder();
  const lookup = instrument(chain({ find: () => ({ log: ["shipped"] }) }))
    .asTool({ name: "lookup", schema: z.object({ id: z.string() }) });
  await instrument(orderGraph({ lookup }), { tracerProvider }).invoke(QUESTION);
  const inner = ["      nodestep.graph chain", "        nodestep.node find"];
  assert.deepEqual(spans.tree(), ORDER_TREE.toSpliced(5, 0, ...inner));
  const span = spans.one("execute_tool lookup");
  assert.equal(span.attributes["gen_ai.tool.call.id"], "call_1");
  assert.deepEqual(json(span, "gen_ai.tool.call.arguments"), { id: "A-1001" });
  assert.deepEqual(json(span, "gen_ai.tool.call.result"), { result: { log: ["shipped"] } });
});

Deno.test("arguments that an asTool() tool refuses fail its span", async () => {
  const { tracerProvider, ...spans } = recorder();
  const lookup = RunnableLambda.from(() => "shipped")
    .asTool({ name: "lookup", schema: z.object({ id: z.string() }) });
  const graph = orderGraph({ lookup, model: orderModel({ id: 7 }) });
  await instrument(graph, { tracerProvider }).invoke(QUESTION);
  assert.match(spans.one("execute_tool lookup").status.message, /did not match expected schema/);
});

Deno.test("a model call in a router on START is a graph's model call", async () => {
  const { tracerProvider, ...spans } = recorder();
  const graph = new StateGraph(Log).addNode("refund", () => ({}))
    .addConditionalEdges(START, async () => (await saying("refund").invoke("Which?")).text)
    .compile({ name: "desk" });
  await instrument(graph, { tracerProvider }).invoke({});
  const span = spans.one("chat gpt-6-luna");
  assert.equal(spans.parentOf(span).name, "nodestep.graph desk");
  assert.equal(span.attributes["nodestep.graph.name"], "desk");
  assert.equal(json(span, "gen_ai.input.messages")[0].parts[0].content, "Which?");
});

Deno.test("a model call that hands on another's reply does not count its tokens again", async () => {
  class Around extends BaseChatModel {
    constructor(reply) {
      super({});
      this.reply = reply;
    }
    _llmType() {
      return "around";
    }
    async _generate() {
      return { generations: [{ text: "", message: await this.reply() }] };
    }
  }
  const ask = () => saying("Hi").invoke("Hi");
  const tokensOf = async (work) => {
    const { tracerProvider, ...spans } = recorder();
    await withSpan("work", { tracerProvider }, work);
    return spans.all().slice(1).map(({ attributes }) => attributes["llm.token_count.prompt"]);
  };
  const router = new Around(ask);
  assert.deepEqual(await tokensOf(() => router.invoke("Hi")), [0, 10]);
  assert.deepEqual(
    await tokensOf(() => withSpan("chat", { model: "m" }, () => router.invoke("Hi"))),
    [0, 0, 10],
  );
  const reporting = (input_tokens, output_tokens) => () =>
    withSpan("chat", { model: "m" }, async () => {
      await Promise.all([ask(), ask()]);
      return { content: "Hi", usage: { input_tokens, output_tokens } };
    });
  assert.deepEqual(await tokensOf(reporting(20, 2)), [0, 10, 10]);
  assert.deepEqual(await tokensOf(reporting(70, 7)), [70, 10, 10]);
});
