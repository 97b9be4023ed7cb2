import assert from "node:assert/strict";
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
