import { jsonSpan } from "./spans.ts";

/** The turns with the slowest tool call and the costliest model call. */
export const [SLOW_TURN, COSTLY_TURN] = [1234, 1777];
const TURN_MS = 1000;

/**
 * The five spans of a turn: a node with a model call that two layers have recorded, and a node with
 * a tool call.
 */
export function turnSpans(turn: number) {
  const span = (
    at: number,
    parent: number,
    from: number,
    ms: number,
    name: string,
    values: Record<string, string | number>,
  ) => {
    const fields = {
      name,
      parent: parent ? 5 * turn + parent + 1 : 1,
      start: turn * TURN_MS + from,
    };
    const made = jsonSpan(1, 5 * turn + at + 1, { ...fields, values });
    made.endTimeUnixNano = String(BigInt(made.startTimeUnixNano) + BigInt(ms) * 1_000_000n);
    return made;
  };
  const model = turn % 4 === 0 ? "gpt-4o" : "gpt-4o-mini";
  const call = {
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": model,
    "gen_ai.usage.input_tokens": turn === COSTLY_TURN ? 100_000 : 1000,
    "gen_ai.usage.output_tokens": 100,
  };
  const tool = turn % 2 === 0 ? "run_sql" : "search_docs";
  const toolMs = turn === SLOW_TURN ? 690 : 100;
  const node = (name: string) => ({ "nodestep.node.name": name, "nodestep.step": turn });
  return [
    span(1, 0, 0, 300, "nodestep.node think", node("think")),
    span(2, 1, 0, 290, `chat ${model}`, call),
    span(3, 2, 5, 280, "inner client call", call),
    span(4, 0, 300, toolMs, "nodestep.node act", node("act")),
    span(5, 4, 300, toolMs, `execute_tool ${tool}`, {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": tool,
      "gen_ai.tool.call.arguments": `{"turn":${turn}}`,
    }),
  ];
}

/** A graph run of this many turns, as trace 1. Its root span comes first. */
export function longRun(turns: number) {
  const root = jsonSpan(1, 1, {
    name: "nodestep.graph agent",
    start: 0,
    values: { "nodestep.input": '"Audit every order"', "nodestep.status": "completed" },
  });
  root.endTimeUnixNano = String(BigInt(root.startTimeUnixNano) + BigInt(turns * TURN_MS * 1e6));
  return [root, ...Array.from({ length: turns }, (_, turn) => turnSpans(turn)).flat()];
}
