import { ToolMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import {
  Annotation,
  Command,
  interrupt,
  MemorySaver,
  Send,
  START,
  StateGraph,
} from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, humanInTheLoopMiddleware, toolStrategy } from "langchain";
import assert from "node:assert/strict";
import { z } from "zod";
import { reactGraph } from "../../examples/react_graph.ts";
import { ScriptedModel } from "../../examples/scripted_model.ts";
import { instrument } from "../../mod.ts";
import { rerun } from "../../testing.ts";
import { GPT, provider as mockProvider } from "../library/providers.ts";
import { ask, call, collect, countingTools, recordingFolder, rejection } from "./support.ts";

const TURNS = [
  { text: "", calls: [call("lookup"), call("lookup", "B-2")] },
  { text: "Refunding.", calls: [call("refund")] },
  { text: "I have refunded order A-1." },
];
/** A graph keeps one message for each id. */
const provider = (turns) =>
  mockProvider(turns.map((turn) => ({ id: crypto.randomUUID(), ...turn })));
const texts = ({ messages }) => messages.map((message) => `${message.type}: ${message.text}`);
const thread = (thread_id = crypto.randomUUID()) => ({ configurable: { thread_id } });

function agentOf(api, { options }, tools, more = {}, fields = {}) {
  const model = new ChatOpenAI({ model: GPT, ...api.langChain, ...fields });
  return instrument(createAgent({ model, tools, systemPrompt: "Be kind.", ...more }), options);
}

for (const useResponsesApi of [false, true]) {
  Deno.test(`an agent reruns with no model and no tool, useResponsesApi ${useResponsesApi}`, async () => {
    using recordings = recordingFolder();
    await using api = provider(TURNS.map((turn) => ({ thought: "Hm.", ...turn })));
    const { tools, ran } = countingTools();
    const agent = agentOf(api, recordings, tools, {}, { useResponsesApi });
    const { file, value } = await recordings.record(() => agent.invoke(ask()));
    const again = await rerun(file, ({ input }) => agent.invoke(input));
    assert.deepEqual(texts(again), texts(value));
    assert.equal(again.messages.at(-1).usage_metadata.input_tokens, 1000);

    const chunks = await rerun(
      file,
      ({ input }) => collect(agent.stream(input, { streamMode: "messages" })),
    );
    const said = chunks.map(([chunk]) => chunk).filter(({ type }) => type === "ai");
    assert.equal(said.map(({ text }) => text).join(""), "Refunding.I have refunded order A-1.");
    assert.ok(said.length > 6);
    assert.deepEqual([api.sent().length, ran], [3, ["lookup", "lookup", "refund"]]);
  });
}

Deno.test("a divergence is a diff that names the step", async (t) => {
  using recordings = recordingFolder();
  await using api = provider(TURNS);
  const { tools, lookup, ran } = countingTools();
  const { file } = await recordings.record(() => agentOf(api, recordings, tools).invoke(ask()));
  const failure = (agent) => rejection(rerun(file, ({ input }) => agent.invoke(input)));

  await t.step("a new prompt", async () => {
    assert.equal(
      await failure(agentOf(api, recordings, tools, { systemPrompt: "Be brief." })),
      `First divergence: model call 1, gpt-5-mini (in LangGraph › model_request) differs in its prompt.
prompt:
  ~ message 1 (system): Be [-kind-]{+brief+}.
To ask the real model from there on, pass { liveFrom: "divergence" }.`,
    );
  });
  await t.step("another model, setting or set of tools", async () => {
    assert.match(
      await failure(agentOf(api, recordings, tools, {}, { model: "gpt-5" })),
      /its model/,
    );
    assert.match(
      await failure(agentOf(api, recordings, tools, {}, { maxTokens: 9 })),
      /\+ max_tokens: 9/,
    );
    assert.match(await failure(agentOf(api, recordings, [lookup])), /- tools\.refund/);
  });
  await t.step("other arguments, although the agent catches the error", async () => {
    const wrapToolCall = (request, next) =>
      next({ ...request, toolCall: { ...request.toolCall, args: { id: "C-3" } } });
    const agent = agentOf(api, recordings, tools, { middleware: [{ name: "swap", wrapToolCall }] });
    assert.match(
      await failure(agent),
      /tool lookup \(in LangGraph › tools\).*\n.*\n.*"A-1" → "C-3"/,
    );
  });
  await t.step("a call that is left unmade, or is one too many", async () => {
    assert.match(await rejection(rerun(file, () => "done")), /model call 1, .* was not made/);
    const agent = agentOf(api, recordings, tools);
    const twice = async ({ input }) => [await agent.invoke(input), await agent.invoke(input)];
    assert.match(await rejection(rerun(file, twice)), /is not in the recording.\n.*Refund order/);
  });
  await t.step("the work's own error is not hidden", async () => {
    const own = new RangeError("mine");
    await assert.rejects(rerun(file, () => Promise.reject(own)), (error) => error === own);
  });
  assert.deepEqual([api.sent().length, ran.length], [3, 3]);
});

Deno.test("reruns of one agent go side by side, and beside a real run", async () => {
  using recordings = recordingFolder();
  await using api = provider([{ text: "One" }, { text: "Two" }, { text: "Real" }]);
  const agent = agentOf(api, recordings, []);
  const [one, two] = [
    await recordings.record(() => agent.invoke(ask())),
    await recordings.record(() => agent.invoke(ask())),
  ];
  const runs = await Promise.all([
    ...[one, two, one, two].map(({ file }) => rerun(file, ({ input }) => agent.invoke(input))),
    agent.invoke(ask()),
  ]);
  assert.deepEqual(runs.map(({ messages }) => messages[1].text), [
    "One",
    "Two",
    "One",
    "Two",
    "Real",
  ]);
});

Deno.test("structured output comes back parsed", async () => {
  using recordings = recordingFolder();
  const schema = z.object({ total: z.number() }).meta({ title: "sum" });
  const asCall = { text: "", calls: [{ id: "call_1", name: "sum", args: { total: 80 } }] };
  await using api = provider([{ text: '{"total":80}' }, asCall, asCall]);
  const model = instrument(new ChatOpenAI({ model: GPT, ...api.langChain }), recordings.options);
  const agent = agentOf(api, recordings, [], { responseFormat: toolStrategy(schema) });
  const work = async () => [
    await model.withStructuredOutput(schema).invoke("Sum?"),
    await model.withStructuredOutput(schema, { method: "functionCalling", name: "sum" }).invoke(
      "Sum?",
    ),
    (await agent.invoke(ask())).structuredResponse,
  ];
  const { file } = await recordings.record(work);
  assert.deepEqual(await rerun(file, work), [{ total: 80 }, { total: 80 }, { total: 80 }]);
  assert.equal(api.sent().length, 3);
});

Deno.test("equal calls in parallel tasks each get their own answer, in any order", async () => {
  using recordings = recordingFolder();
  const State = Annotation.Root({ votes: Annotation({ reducer: (a, b) => ({ ...a, ...b }) }) });
  const graphOf = (model, order) => {
    const gates = [0, 1, 2].map(() => Promise.withResolvers());
    gates[0].resolve();
    return instrument(
      new StateGraph(State).addNode("vote", async ({ judge }) => {
        await gates[order.indexOf(judge)].promise;
        const { text } = await model.invoke("Vote.");
        gates[order.indexOf(judge) + 1]?.resolve();
        return { votes: { [judge]: text } };
      }).addConditionalEdges(START, () => [..."abc"].map((judge) => new Send("vote", { judge })))
        .compile(),
      recordings.options,
    );
  };
  const model = new ScriptedModel(["yes", "no", "maybe"].map((text) => ({ text })));
  const { file, value } = await recordings.record(() => graphOf(model, "abc").invoke({}));
  assert.deepEqual(
    await rerun(file, () => graphOf(new ScriptedModel([]), "cab").invoke({})),
    value,
  );
});

Deno.test("recorded errors happen again: a tool's, a refused call's and a model's", async () => {
  using recordings = recordingFolder();
  class OrderError extends Error {}
  const bad = [call("lookup"), { id: "call_2", name: "refund", args: {} }, call("nothing")];
  await using api = provider([{ text: "", calls: bad }, { status: 429, text: "Slow down" }]);
  const { tools, ran } = countingTools({
    lookup: () => Promise.reject(new OrderError("No such order\n")),
  });
  const agent = agentOf(api, recordings, tools);
  const { file, value } = await recordings.record(() => agent.invoke(ask()));
  const error = await rerun(file, ({ input }) => agent.invoke(input)).catch((error) => error);
  assert.deepEqual([error.message, error.status], [value.message, 429]);
  assert.deepEqual([api.sent().length, ran], [2, ["lookup"]]);

  const lookup = instrument(tools[0], recordings.options);
  const alone = await recordings.record(() => lookup.invoke({ id: "A-1" }));
  await assert.rejects(
    rerun(alone.file, ({ input }) => lookup.invoke(input), { errors: [OrderError] }),
    OrderError,
  );
});

Deno.test("a sub-agent is answered with its tool, or run when its tool is named", async () => {
  using recordings = recordingFolder();
  const { lookup, ran } = countingTools();
  const supervisorOf = (systemPrompt, outer = [], inner = []) => {
    const helper = instrument(
      createAgent({
        model: new ScriptedModel(inner),
        tools: [lookup],
        systemPrompt,
        name: "helper",
      }),
    );
    const research = tool(async ({ id }) => {
      ran.push("research");
      return (await helper.invoke(ask(id))).messages.at(-1).text;
    }, { name: "research", description: "Asks.", schema: z.object({ id: z.string() }) });
    return instrument(
      reactGraph(new ScriptedModel(outer), [research]).compile(),
      recordings.options,
    );
  };
  const { file, value } = await recordings.record(() =>
    supervisorOf("Dig.", [{ calls: [call("research")] }, { text: "Done" }], [
      { calls: [call("lookup")] },
      { text: "Shipped" },
    ]).invoke(ask())
  );
  const work = (prompt) => ({ input }) => supervisorOf(prompt).invoke(input);
  ran.length = 0;
  assert.deepEqual(texts(await rerun(file, work("Dig."))), texts(value));
  assert.deepEqual(ran, []);
  const runTools = ["research"];
  assert.deepEqual(texts(await rerun(file, work("Dig."), { runTools })), texts(value));
  assert.deepEqual(ran, ["research"]);
  assert.match(await rejection(rerun(file, work("Dig deep."), { runTools })), /research › helper/);
});

Deno.test("a tool's command updates the state again", async () => {
  using recordings = recordingFolder();
  const { tools } = countingTools({
    lookup: (_, { toolCall }) =>
      new Command({
        update: { messages: [new ToolMessage({ content: "Noted", tool_call_id: toolCall.id })] },
      }),
  });
  const graphOf = (turns) =>
    instrument(reactGraph(new ScriptedModel(turns), tools).compile(), recordings.options);
  const turns = [{ calls: [call("lookup")] }, { text: "Done" }];
  const { file, value } = await recordings.record(() => graphOf(turns).invoke(ask()));
  assert.deepEqual(
    texts(await rerun(file, ({ input }) => graphOf([]).invoke(input))),
    texts(value),
  );
});

Deno.test("a pause is resumed with its recorded answer", async (t) => {
  using recordings = recordingFolder();
  const { tools, ran } = countingTools({
    refund: ({ id }) => `${interrupt(`Refund ${id}?`)}d ${id}`,
  });
  const graphOf = (turns = []) =>
    instrument(
      reactGraph(new ScriptedModel(turns), tools).compile({ checkpointer: new MemorySaver() }),
      recordings.options,
    );
  const byHand = (graph, resume, config = thread()) => async () => {
    const paused = await graph.invoke(ask(), config);
    assert.equal(paused.__interrupt__[0].value, "Refund A-1?");
    return await graph.invoke(new Command({ resume }), config);
  };
  const turns = [{ calls: [call("refund")] }, { text: "Done" }];
  const { file, value } = await recordings.record(byHand(graphOf(turns), "approve"));
  ran.length = 0;

  await t.step("by the work itself", async () => {
    const again = await rerun(file, ({ resumes }) => byHand(graphOf(), resumes[0])());
    assert.deepEqual(texts(again), texts(value));
  });
  await t.step("or for it, also when it makes a new graph and thread each time", async () => {
    const work = async ({ input }) => texts(await graphOf().invoke(input, thread()));
    assert.deepEqual(await rerun(file, work), texts(value));
  });
  await t.step("another answer is a divergence", async () => {
    assert.match(await rejection(rerun(file, byHand(graphOf(), "refuse"))), /"approve" → "refuse"/);
  });
  assert.deepEqual(ran, []);
});

Deno.test("an approval that the code no longer asks for is a divergence", async () => {
  using recordings = recordingFolder();
  await using api = provider([{ text: "", calls: [call("refund")] }, { text: "Done" }]);
  const { tools, ran } = countingTools();
  const middleware = [humanInTheLoopMiddleware({ interruptOn: { refund: true } })];
  const careful = agentOf(api, recordings, tools, { middleware, checkpointer: new MemorySaver() });
  const { file } = await recordings.record(async () => {
    const { __interrupt__: [{ id }] } = await careful.invoke(ask(), thread("t"));
    const resume = { [id]: { decisions: [{ type: "approve" }] } };
    await careful.invoke(new Command({ resume }), thread("t"));
  });
  const { messages } = await rerun(file, ({ input }) => careful.invoke(input, thread()));
  assert.equal(messages.at(-1).text, "Done");
  const careless = agentOf(api, recordings, tools);
  assert.match(
    await rejection(rerun(file, ({ input }) => careless.invoke(input))),
    /the pause of LangGraph is in the recording, but was not made.\n.*refund/,
  );
  assert.deepEqual(ran, ["refund"]);
});

Deno.test("a thread is rerun turn by turn, and one turn of it with its past", async () => {
  using recordings = recordingFolder();
  await using api = provider([...TURNS, { text: "You are welcome." }]);
  const { tools } = countingTools();
  const agent = agentOf(api, recordings, tools, { checkpointer: new MemorySaver() });
  const first = await recordings.record(() => agent.invoke(ask(), thread("t")));
  const second = await recordings.record(() => agent.invoke(ask("Thanks."), thread("t")));
  for (const files of [[second.file, first.file], second.file]) {
    const config = thread();
    const again = await rerun(files, ({ input }) => agent.invoke(input, config));
    assert.deepEqual(texts(again), texts(second.value));
  }
  const config = thread();
  await rerun([first.file, second.file], async ({ inputs }) => {
    for (const input of inputs) await agent.invoke(input, config);
  });
  assert.equal(api.sent().length, 4);
});

Deno.test("a fix is tried with the real model from a step on", async (t) => {
  using recordings = recordingFolder();
  const { tools, ran } = countingTools();
  await using recorded = provider(TURNS);
  const { file } = await recordings.record(() =>
    agentOf(recorded, recordings, tools).invoke(ask())
  );
  const attempt = async (turns, options, source = file) => {
    await using api = provider(turns);
    const agent = agentOf(api, recordings, tools, { systemPrompt: options.prompt ?? "Be kind." });
    ran.length = 0;
    const work = ({ input }) => agent.invoke(input);
    const { messages } = await rerun(source, work, { ...options, prompt: undefined });
    return { answer: messages.at(-1).text, sent: api.sent() };
  };

  await t.step("the past is kept under a new prompt, and a matching tool is not run", async () => {
    const turns = [{ text: "", calls: [call("refund", "A-1", "call_new")] }, { text: "New" }];
    const save = `${recordings.path}/new/run.jsonl`;
    const { answer, sent } = await attempt(turns, { liveFrom: 2, prompt: "Be brief.", save });
    assert.deepEqual([answer, sent.map(({ messages }) => messages.length), ran], [
      "New",
      [5, 7],
      [],
    ]);
    const { traceId } =
      JSON.parse(Deno.readTextFileSync(file)).resourceSpans[0].scopeSpans[0].spans[0];
    const labels = recordings.spans().flatMap(({ attributes }) =>
      attributes["nodeartifact.rerun_of"] ?? []
    );
    assert.deepEqual(labels, [traceId]);
    assert.deepEqual(await attempt([], { prompt: "Be brief." }, save), { answer: "New", sent: [] });
  });
  await t.step("a tool that the recording cannot answer runs only if that is allowed", async () => {
    const turns = [{ text: "", calls: [call("refund", "B-2"), call("lookup")] }, { text: "New" }];
    assert.match(
      await rejection(attempt(turns, { liveFrom: 2 })),
      /"A-1" → "B-2"[^]*runTools: "new"/,
    );
    assert.deepEqual(ran, []);
    await attempt(turns, { liveFrom: 2, runTools: "new" });
    assert.deepEqual(ran, ["refund"]);
    await assert.rejects(attempt(turns, { runTools: "new" }), /"new" needs liveFrom/);
  });
  await t.step("a fix inside a tool reaches the model, and the saved run guards it", async () => {
    const { name, description, schema } = tools[0];
    const fixed = [tool(() => "Lost", { name, description, schema }), tools[1]];
    await using api = provider([{ text: "It is lost." }]);
    const work = (given) => ({ input }) => agentOf(api, recordings, given).invoke(input);
    const save = `${recordings.path}/new/fixed.jsonl`;
    const options = { runTools: true, liveFrom: "divergence", save };
    assert.equal((await rerun(file, work(fixed), options)).messages.at(-1).text, "It is lost.");
    await rerun(save, work(fixed), { runTools: true });
    assert.match(await rejection(rerun(save, work(tools), { runTools: true })), /Lost[^]*shipped/);
    assert.equal(api.sent().length, 1);
  });
  await t.step("a replaced result is the divergence from which the model goes on", async () => {
    const replace = { lookup: ({ id }, order) => id === "A-1" ? new Error("Timed out") : order };
    const { answer, sent } = await attempt([{ text: "Sorry" }], {
      liveFrom: "divergence",
      replace,
    });
    assert.deepEqual([answer, sent.length, ran], ["Sorry", 1, []]);
    assert.match(JSON.stringify(sent[0].messages.slice(-2)), /Timed out.*B-2.*shipped/);
  });
  await t.step("a step that is not there is refused", async () => {
    assert.match(await rejection(attempt([], { liveFrom: 9 }), "RerunError"), /has 3 model calls/);
    assert.equal(
      (await attempt([{ text: "New" }], { liveFrom: "tools" })).sent[0].messages.length,
      5,
    );
  });
});

Deno.test("a rerun whose work imports a module", async () => {
  using recordings = recordingFolder();
  const model = instrument(new ScriptedModel([{ text: "Yes" }]), recordings.options);
  const { file } = await recordings.record(() => model.invoke("Well?"));
  await rerun(
    file,
    ({ input }) => import("data:text/javascript,//new").then(() => model.invoke(input)),
  );
});

Deno.test("does not reach into the next test", async () => {
  assert.equal((await new ScriptedModel([{ text: "Real" }]).invoke("Well?")).text, "Real");
});
