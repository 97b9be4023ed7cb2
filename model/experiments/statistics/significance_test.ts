import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Mean } from "./mean.ts";
import { compareMeans, compareRanks, compareShares, compareTails } from "./significance.ts";
import { Distribution } from "./distribution.ts";

function meanOf(values: number[]) {
  const mean = new Mean();
  for (const value of values) mean.add(value);
  return mean;
}

function spreadOf(values: number[]) {
  const spread = new Distribution();
  values.forEach((value, at) => spread.add(value, at % 3 === 0));
  spread.sort();
  return spread;
}

const shareOf = (values: number[]) => ({
  part: values.filter((value) => value >= 1).length,
  whole: values.length,
});

const TESTS: Record<string, (a: number[], b: number[]) => number> = {
  shares: (a, b) => compareShares(shareOf(a), shareOf(b)),
  means: (a, b) => compareMeans(meanOf(a), meanOf(b)),
  ranks: (a, b) => compareRanks(spreadOf(a), spreadOf(b)),
  tails: (a, b) => compareTails(spreadOf(a), spreadOf(b)),
};

let seed = 1;
const random = () => (seed = seed * 48271 % 2147483647) / 2147483647;
const normal = () => Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
const SOURCES = {
  normal: () => 1 + normal(),
  skewed: () => Math.exp(1.5 * normal()),
  mostlyOne: () => Number(random() < 0.85),
  even: () => Number(random() < 0.5),
};
const draw = (length: number, source: () => number) => Array.from({ length }, source);

Deno.test("two samples of one source are told apart at most about one time in twenty", () => {
  const TRIALS = 1000;
  for (const [name, source] of Object.entries(SOURCES)) {
    for (const [m, n] of [[1, 40], [3, 3], [4, 4], [4, 60], [10, 10], [40, 40]]) {
      const pairs = Array.from({ length: TRIALS }, () => [draw(m, source), draw(n, source)]);
      for (const [test, compare] of Object.entries(TESTS)) {
        const share = pairs.filter(([a, b]) => compare(a, b) !== 0).length / TRIALS;
        assert.ok(share <= 0.07, `${test} of ${m} and ${n} ${name} values: ${share}`);
      }
    }
  }
});

Deno.test("three runs a side show nothing, and enough runs show a real change either way", () => {
  const [low, high] = [draw(200, SOURCES.normal), draw(200, () => 2 + normal())];
  for (const [name, compare] of Object.entries(TESTS)) {
    assert.equal(compare([0, 0, 0], [9, 9, 9]), 0, name);
    assert.deepEqual([compare(low, high), compare(high, low)], [1, -1], name);
  }
});

Deno.test("shares differ exactly where Fisher's test says so", () => {
  const differs = (a: number, m: number, b: number, n: number) =>
    compareShares({ part: a, whole: m }, { part: b, whole: n });
  // The p-values are 2/70, 34/70, 0.047, 0.106 and 1.
  assert.equal(differs(0, 4, 4, 4), 1);
  assert.equal(differs(1, 4, 3, 4), 0);
  assert.equal(differs(5, 20, 0, 20), -1);
  assert.equal(differs(4, 20, 0, 20), 0);
  assert.equal(differs(0, 20, 0, 20), 0);
  assert.equal(differs(50_000, 500_000, 51_000, 500_000), 1);
});

Deno.test("spreads rank their values as a sorted list does", () => {
  const values = fc.array(fc.integer({ min: -5, max: 5 }));
  fc.assert(fc.property(values, values, (a, b) => {
    const [x, y] = [spreadOf(a), spreadOf(b)];
    const sorted = [...a, ...b].sort((p, q) => p - q);
    assert.deepEqual(sorted.map((_, rank) => x.at(rank, y)), sorted);
    const wins = a.flatMap((p) => b.map((q) => (Math.sign(p - q) + 1) / 2));
    assert.equal(x.winsOver(y), wins.reduce((sum, win) => sum + win, 0));
  }));
});
