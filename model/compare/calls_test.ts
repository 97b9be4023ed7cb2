import assert from "node:assert/strict";
import { agent, chat, span, tool } from "../../tests/support/model_spans.ts";
import { ValueReader } from "../span/value_reader.ts";
import { callTree } from "./calls.ts";

Deno.test("a tool that ran inside a streaming model call stands beside that call", async () => {
  const spans = [
    span("a", agent(), { at: [0, 90] }),
    span("b", chat(), { parent: "a", at: [10, 50] }),
    span("c", tool("find"), { parent: "b", at: [30, 40] }),
    span("d", chat(), { parent: "a", at: [60, 80] }),
  ];
  const outline = async (everySpan: boolean) =>
    (await callTree(spans, new ValueReader(), { everySpan })).map(({ depth, type }) =>
      `${depth} ${type}`
    );
  assert.deepEqual(await outline(false), ["0 agent", "1 model", "1 tool", "1 model"]);
  assert.deepEqual(await outline(true), ["0 agent", "1 model", "2 tool", "1 model"]);
});
