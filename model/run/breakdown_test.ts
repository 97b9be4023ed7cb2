import assert from "node:assert/strict";
import { breakDown, type TimedSpan } from "./breakdown.ts";

type Sketch = [depth: number, typeAndName: string, from: number, to: number, Partial<TimedSpan>?];

const costing = (cost: number | null) => ({ spend: { inputTokens: 10, outputTokens: 1, cost } });

function groupsOf(sketches: Sketch[]) {
  return breakDown(sketches.map(([depth, typeAndName, from, to, fields], at) => {
    const [type, subject] = typeAndName.split(" ");
    const times = { start: from * 1e6, duration: (to - from) * 1e6 };
    return { id: `${at}`, depth, type, subject, ...times, ...fields } as TimedSpan;
  }));
}

Deno.test("parallel spans share their time, and a repeat adds to nothing", () => {
  const { node: [act], model: [model], tool } = groupsOf([
    [0, "node act", 0, 100],
    [1, "model m", 0, 10, costing(0.1)],
    [2, "model m", 1, 9, { ...costing(0.1), repeats: true }],
    [1, "tool search", 10, 50],
    [1, "tool search", 20, 70, { status: "failed" }],
    [1, "tool search", 80, 95, { status: "running" }],
    [1, "tool backwards", 90, 60],
  ]);
  assert.deepEqual([model.count, model.timeMs, model.cost, act.cost], [1, 10, 0.1, 0.1]);
  const { count, errors, running, timeMs, meanMs, slowestMs, slowestSpanId, cost } = tool[0];
  assert.deepEqual([count, errors, running, timeMs, meanMs], [3, 1, 1, 75, 45]);
  assert.deepEqual([slowestMs, slowestSpanId, cost], [50, "4", null]);
  assert.deepEqual([tool[1].timeMs, tool[1].slowestMs], [0, null]);
});

Deno.test("a node or tool has the cost of all inside it once, and says when that is partial", () => {
  const { node, model, tool } = groupsOf([
    [0, "node plan", 0, 90],
    [1, "tool research", 0, 80],
    [2, "node plan", 0, 70],
    [3, "other", 0, 60],
    [4, "model big", 0, 50, costing(0.2)],
    [5, "model embed", 0, 5, costing(0.01)],
    [1, "model home-made", 80, 90, costing(null)],
    [0, "node finish", 90, 92],
    [1, "model big", 90, 91, costing(0.1)],
  ]);
  const costs = (groups: typeof node) =>
    groups.map(({ name, cost, costPartial }) => [name, cost, costPartial]);
  assert.deepEqual(costs(node), [["plan", 0.21, true], ["finish", 0.1, false]]);
  assert.deepEqual(costs(tool), [["research", 0.21, false]]);
  assert.deepEqual(costs(model), [
    ["big", 0.3, false],
    ["home-made", null, false],
    ["embed", 0.01, false],
  ]);
});
