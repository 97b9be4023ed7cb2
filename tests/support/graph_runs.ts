import { DIAGRAM } from "../../bench/traffic.ts";
import { jsonSpan } from "./spans.ts";

type Values = Record<string, string | number | boolean | object>;

/** The span of a step, counted from 1, in a think/act loop unless `node` names another node. */
export function nodeSpan(
  trace: number,
  step: number,
  { node = step % 2 ? "think" : "act", values = {} as Values } = {},
) {
  return jsonSpan(trace, step + 1, {
    parent: 1,
    name: `nodestep.node ${node}`,
    values: {
      "nodestep.graph.name": "agent",
      "nodestep.node.name": node,
      "nodestep.node.mermaid_id": node,
      "nodestep.step": step - 1,
      "nodestep.state.before": { count: step - 1 },
      "nodestep.update": { count: step },
      ...values,
    },
  });
}

/** The root span of the run that {@link nodeSpan} makes steps for. */
export function runSpan(trace: number, values: Values = {}) {
  return jsonSpan(trace, 1, {
    name: "nodestep.graph agent",
    values: {
      "nodestep.graph.name": "agent",
      "nodestep.graph.mermaid": DIAGRAM,
      "nodestep.input": '"Count up"',
      "nodestep.status": "completed",
      "nodestep.state.after": { count: "done" },
      ...values,
    },
  });
}

export function loopRun(trace: number, steps: number, values: Values = {}) {
  return [
    ...Array.from({ length: steps }, (_, i) => nodeSpan(trace, i + 1)),
    runSpan(trace, values),
  ];
}

/** About `bytes` of JSON: `{ rows: [{ id, name, tags, note }, …], last }`. */
export function largeJson(bytes: number) {
  const rows = Array.from({ length: Math.ceil(bytes / 100) }, (_, id) => (
    { id, name: `row ${id}`, tags: ["lamp", "desk"], note: "Packed and ready to be shipped out" }
  ));
  return { rows, last: "the needle" };
}
