import { OpenAIClient } from "@langchain/openai";
import { instrument, withSpan } from "nodeartifact";
import assert from "node:assert/strict";
import { drain } from "./agents.ts";
import { json, receiver, recorder, until } from "./support.ts";

function openAi({ text }) {
  if (JSON.parse(text).model === "unknown") {
    return Response.json({ error: { message: "no such model" } }, { status: 404 });
  }
  return Response.json({
    choices: [{ message: { role: "assistant", content: "Hi" } }],
    usage: { prompt_tokens: 5, completion_tokens: 2 },
  });
}

Deno.test("an SDK's own kind of promise is followed once its caller awaits it", async () => {
  await using server = receiver(openAi);
  const { tracerProvider, ...spans } = recorder();
  const { completions } = new OpenAIClient({ apiKey: "test", baseURL: server.url }).chat;
  const agent = instrument({
    ask: (model) => withSpan("chat", { model }, () => completions.create({ model, messages: [] })),
  }, { tracerProvider });

  const promise = agent.ask("luna");
  assert.equal((await promise).choices[0].message.content, "Hi");
  assert.deepEqual(["then", "catch", "finally"].filter((key) => Object.hasOwn(promise, key)), []);
  assert.equal(spans.one("chat").attributes["llm.token_count.prompt"], 5);
  assert.equal(json(spans.one("method.ask"), "output.value").usage.prompt_tokens, 5);

  assert.equal(await agent.ask("unknown").catch((error) => error.status), 404);
  for (const { status } of spans.all().slice(2)) assert.match(status.message, /no such model/);

  // The body would be used up if the library had awaited the promise too.
  const response = await agent.ask("luna").asResponse();
  assert.equal((await response.json()).usage.prompt_tokens, 5);
  assert.equal(spans.all().length, 6);
});

Deno.test("a lazy promise that nobody awaits is not started, and its span ends", async () => {
  const { tracerProvider, ...spans } = recorder();
  let started = 0;
  class Query extends Promise {
    then(...handlers) {
      started++;
      return super.then(...handlers);
    }
  }
  withSpan("prepare", { tracerProvider }, () => new Query(() => {}));
  await until(() => spans.all().length > 0);
  assert.deepEqual([started, json(spans.one("prepare"), "output.value")], [0, "[Promise]"]);
});

Deno.test("a query builder that is awaited runs once, and its span has the outcome", async () => {
  const { tracerProvider, ...spans } = recorder();
  let runs = 0;
  class Query {
    constructor(table) {
      this.table = table;
    }
    then(...handlers) {
      runs++;
      const found = withSpan("sql", () => this.table && [{ id: 1 }]);
      return (found ? Promise.resolve(found) : Promise.reject(new Error("no table"))).then(
        ...handlers,
      );
    }
  }
  const store = instrument({ find: (table) => withSpan("query", () => new Query(table)) }, {
    tracerProvider,
  });
  const query = store.find("orders");
  assert.deepEqual([await query, Object.hasOwn(query, "then")], [[{ id: 1 }], false]);
  assert.deepEqual(spans.tree(), ["method.find", "  query", "    sql"]);
  assert.deepEqual(json(spans.one("method.find"), "output.value"), [{ id: 1 }]);

  await assert.rejects(async () => await store.find(""), /no table/);
  assert.equal(spans.named("method.find")[1].status.message, "Error: no table");
  store.find("unused");
  await until(() => spans.named("method.find").length === 3);
  assert.equal(runs, 2);
});

Deno.test("a generator that an async method resolves to is followed to its end", async () => {
  const { tracerProvider, ...spans } = recorder();
  async function* words() {
    yield agent.word();
  }
  const agent = instrument({ open: () => Promise.resolve(words()), word: () => "Hi" }, {
    tracerProvider,
  });
  assert.deepEqual(await drain(agent.open()), ["Hi"]);
  assert.deepEqual(spans.tree(), ["method.open", "  method.word"]);
  assert.deepEqual(json(spans.one("method.open"), "output.value"), ["Hi"]);
});

Deno.test("a generator's items are recorded as they were when it yielded them", () => {
  const { tracerProvider, ...spans } = recorder();
  const count = function* (limit) {
    for (const state = { step: 0 }; state.step < limit; state.step++) yield state;
  };
  Array.from(withSpan("short", { tracerProvider }, () => count(2)));
  assert.deepEqual(json(spans.one("short"), "output.value"), [{ step: 0 }, { step: 1 }]);

  Array.from(withSpan("long", { tracerProvider, maxValueBytes: 256 }, () => count(1000)));
  const steps = json(spans.one("long"), "output.value").map((item) => item.step ?? item);
  const latest = Array.from({ length: 15 }, (_, i) => 985 + i);
  assert.deepEqual(steps, [0, "…[984 items left out]…", ...latest]);
  assert.deepEqual(spans.one("long").attributes["nodestep.truncated"], ["output.value"]);
});

Deno.test("a web stream's span lasts until it is read, piped, cancelled or broken", async () => {
  const { tracerProvider, ...spans } = recorder();
  const open = (name, items = ["a", "b"]) =>
    withSpan(name, { tracerProvider }, () => ReadableStream.from(items));
  const unread = open("read");
  assert.equal(spans.all().length, 0);
  assert.deepEqual(await drain(unread), ["a", "b"]);
  await open("piped").pipeTo(new WritableStream());
  const reader = open("cancelled").getReader();
  await reader.read();
  await reader.cancel();
  const failing = { next: () => Promise.reject(new Error("reset")) };
  await assert.rejects(drain(open("broken", { [Symbol.asyncIterator]: () => failing })));

  await until(() => spans.all().length === 4);
  assert.deepEqual(
    spans.all().map(({ attributes, status }) => status.message ?? attributes["output.value"]),
    ['["a","b"]', '"[Stream]"', '["a"]', "Error: reset"],
  );
});

Deno.test("a result that can be iterated, and need not be, ends its span at once", () => {
  const { tracerProvider, ...spans } = recorder();
  class Page {
    data = [1];
    async *[Symbol.asyncIterator]() {
      yield* this.data;
    }
  }
  withSpan("list", { tracerProvider }, () => new Page());
  assert.deepEqual(json(spans.one("list"), "output.value"), { data: [1] });
});
