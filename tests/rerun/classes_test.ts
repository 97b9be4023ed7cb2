import { Embeddings } from "@langchain/core/embeddings";
import { FakeVectorStore } from "@langchain/core/utils/testing";
import assert from "node:assert/strict";
import { mock } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ScriptedModel } from "../../examples/scripted_model.ts";
import { instrument, withSpan } from "../../mod.ts";
import { rerun } from "../../testing.ts";
import { ANSWER, GPT, provider, vectorOf } from "../library/providers.ts";
import { alnum } from "../secrets/made_up.ts";
import { collect, countingTools, recordingFolder, rejection } from "./support.ts";

const madeUpKey = () => `sk-proj-${alnum(64)}`;
/** Runs `work` as a span of the recording provider, so that what it calls is traced. */
const traced = (recordings, work) => () => withSpan("job", recordings.options, work);
const useTool = (name, input, work = () => assert.fail(`${name} ran`)) =>
  withSpan(`tool_execution.${name}`, { input }, work);

Deno.test("a traced class gets each result in the form in which its work gave it", async () => {
  using recordings = recordingFolder();
  await using api = provider([ANSWER]);
  const [plain, openai] = [api.openai(), instrument(api.openai(), recordings.options)];
  const body = { model: GPT, messages: [{ role: "user", content: "Hi" }] };
  let runs = 0;
  class Desk {
    async answer(id, count) {
      const llm = (input, work) => withSpan("ask", { model: GPT, input }, work);
      return [
        count,
        useTool("sync", { id }, () => ({ run: ++runs })).run,
        await useTool("promise", id, () => Promise.resolve("42")).then((text) => text + 1),
        useTool("nothing", { id }, () => void runs++),
        await collect(useTool("pages", undefined, async function* () {
          yield* [++runs, { last: true }];
        })),
        await withSpan("search", { kind: "RETRIEVER", input: id }, () => [{ text: `${++runs}` }]),
        await llm("One", () => Promise.resolve(`Text ${++runs}`)),
        (await llm(body, () => plain.chat.completions.create(body))).choices[0].message.content,
        await llm(
          undefined,
          async () => (await openai.chat.completions.create(body)).choices.length,
        ),
      ];
    }
  }
  const desk = instrument(new Desk(), recordings.options);
  const { file, value } = await recordings.record(() => desk.answer("A-1", 2));
  assert.equal(value.length, 9);
  assert.deepEqual(await rerun(file, ({ args }) => desk.answer(...args)), value);
  assert.deepEqual([runs, api.sent().length], [5, 2]);
});

Deno.test("a search is answered with its documents, and nothing is embedded", async () => {
  using recordings = recordingFolder();
  let embedded = 0;
  class Topics extends Embeddings {
    embedQuery(text) {
      return Promise.resolve((embedded++, vectorOf(text)));
    }
    embedDocuments(texts) {
      return Promise.resolve((embedded++, texts.map(vectorOf)));
    }
  }
  const workFor = (query) =>
    traced(recordings, async () => {
      const store = instrument(new FakeVectorStore(new Topics({})));
      await store.addDocuments(
        ["We ship daily.", "A refund takes a week."].map((pageContent, page) => ({
          pageContent,
          metadata: { page },
        })),
      );
      return [
        await store.asRetriever(1).invoke(query),
        await store.similaritySearchWithScore("ship", 1),
        await store.embeddings.embedQuery("ship"),
      ];
    });
  const { file, value } = await recordings.record(workFor("refund"));
  embedded = 0;
  assert.deepEqual(await rerun(file, workFor("refund")), value);
  assert.match(
    await rejection(rerun(file, workFor("warranty"))),
    /retrieval .*\n.*\n.*"refund" → "warranty"/,
  );
  assert.equal(embedded, 0);
});

Deno.test("a result's dates, maps, sets, URLs and big integers come back as they were", async () => {
  using recordings = recordingFolder();
  const at = new Date("2026-03-01T10:00:00Z");
  const result = {
    at,
    text: at.toISOString(),
    rows: [{ id: 2n ** 70n, link: new URL("https://shop.example.com/a") }],
    byName: new Map([["first", new Set([at, "x"])]]),
    byId: new Map([[1, at], ["two", 2]]),
  };
  const { lookup, ran } = countingTools({ lookup: () => result });
  const work = (give) =>
    traced(recordings, async () => [
      useTool("all", {}, give(result)),
      useTool("date", {}, give(at)),
      await instrument(lookup, recordings.options).invoke({ id: "A-1" }),
    ]);
  const { file } = await recordings.record(work((value) => () => value));
  assert.deepEqual(await rerun(file, work(() => undefined)), [result, at, result]);
  assert.deepEqual(ran, ["lookup"]);
});

Deno.test("calls in another order are a divergence, unless they ran side by side", async () => {
  using recordings = recordingFolder();
  const step = (name) => useTool(name, {}, () => nextTurn());
  const inTurn = (...names) =>
    traced(recordings, async () => {
      for (const name of names) await step(name);
    });
  const { file } = await recordings.record(inTurn("check", "refund"));
  assert.match(
    await rejection(rerun(file, inTurn("refund", "check"))),
    /tool check is in the recording, but was not made before tool refund/,
  );
  const together = await recordings.record(
    traced(recordings, () => Promise.all([step("check"), step("refund")])),
  );
  await rerun(together.file, inTurn("refund", "check"));
});

Deno.test("new ids, clock readings and masked secrets are no divergence", async (t) => {
  using recordings = recordingFolder();
  const ORDER = "0d5c7a52-3f0e-4c55-9d4b-6f1e2a3b4c5d";
  const workWith = ({ order, note = "", days = 7, isSwapped = false } = {}) =>
    traced(recordings, async () => {
      const [ticket, batch, now] = [crypto.randomUUID(), crypto.randomUUID(), new Date()];
      const since = new Date(now.getTime() - days * 86_400_000).toISOString();
      const found = useTool(
        "find",
        { since, day: since.slice(0, 10), at: Date.now() },
        () => ORDER,
      );
      const model = new ScriptedModel([{ text: `Filed ${ticket}.` }]);
      const { text } = await model.invoke(
        `Today is ${
          now.toLocaleDateString("en-US", { dateStyle: "full" })
        }, ${now.toISOString()}. ` +
          `Ticket ${ticket} of ${batch}. Use ${madeUpKey()}${note}`,
      );
      useTool("file", {
        ticket: isSwapped ? batch : ticket,
        order: order ?? found,
        password: madeUpKey(),
      }, () => 1);
      return text.includes(ticket);
    });
  const { file } = await recordings.record(workWith());
  assert.match(Deno.readTextFileSync(file), /Use \[REDACTED\]/);
  mock.timers.enable({ apis: ["Date"], now: Date.now() + 40 * 86_400_000 + 5_000_000 });
  try {
    await t.step("forty days later, and the answer echoes the new id", async () => {
      assert.equal(await rerun(file, workWith()), true);
    });
    await t.step("but a wrong id, another period and added words are", async () => {
      assert.match(
        await rejection(rerun(file, workWith({ order: crypto.randomUUID() }))),
        /~ order/,
      );
      assert.match(await rejection(rerun(file, workWith({ isSwapped: true }))), /~ ticket/);
      assert.match(await rejection(rerun(file, workWith({ days: 9 }))), /~ since/);
      const message = await rejection(rerun(file, workWith({ note: " and hurry" })));
      assert.match(message, /and hurry/);
      assert.doesNotMatch(message, /sk-/);
    });
  } finally {
    mock.timers.reset();
  }
});

Deno.test("a recording that is unfit is refused, with the reason", async () => {
  using recordings = recordingFolder();
  const model = new ScriptedModel([{ text: "Yes" }]);
  const refusal = (source) => rejection(rerun(source, () => assert.fail("it ran")), "RerunError");
  const recorded = async (options, work = () => model.invoke("word ".repeat(200))) =>
    (await recordings.record(() => withSpan("job", { ...recordings.options, ...options }, work)))
      .file;
  assert.match(
    await refusal(await recorded({ maxValueBytes: 256 })),
    /model call 1.* was shortened/,
  );
  assert.match(await refusal(await recorded({ captureContent: false })), /has no recorded prompt/);
  assert.match(await refusal(await recorded({}, () => 1)), /holds no call/);
  assert.match(await refusal(`${recordings.path}/none.jsonl`), /none.jsonl: there is no such file/);
  const file = await recorded({});
  Deno.writeTextFileSync(file, Deno.readTextFileSync(file).slice(0, -40));
  assert.match(await refusal(file), /cut short/);
  await assert.rejects(rerun(file, () => 1, { live: true }), /Use liveFrom/);
});
