import assert from "node:assert/strict";
import { replaceMethod, shiftableClock } from "../../tests/support/clock.ts";
import { Pacer } from "./pacer.ts";

Deno.test("a request gets through within a few of a long loop's turns", async () => {
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response("ok"),
  );
  const ask = async () => await (await fetch(`http://127.0.0.1:${server.addr.port}/`)).text();
  await ask();
  const pacer = new Pacer();
  let answer;
  const asked = ask().then((text) => answer = text);
  let turns = 0;
  for (; answer === undefined; turns++) await pacer.rest();
  await asked;
  assert.ok(turns < 30, `It took ${turns} turns.`);
});

Deno.test("however many loops are resting, only a few go on before other work", async () => {
  let resumed = 0;
  const resting = Array.from({ length: 30 }, () => new Pacer().rest().then(() => resumed++));
  await resting[0];
  const atFirst = await new Promise((resolve) => setTimeout(() => resolve(resumed), 0));
  await Promise.all(resting);
  assert.ok(atFirst <= 6, `${atFirst} went on.`);
});

Deno.test("a loop that follows long work continues its turn, and a later one has its own", async () => {
  using clock = shiftableClock();
  await new Pacer().rest();
  clock.advance(50);
  assert.ok(new Pacer().isDue(true));
  await new Promise((resolve) => setTimeout(resolve, 0));
  using _stopped = replaceMethod(performance, "now", () => 1e9);
  assert.ok(!new Pacer().isDue(true));
});
