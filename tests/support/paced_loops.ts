// Prints how many turns some long loops take while five requests are answered. It is a program of
// its own, because the test runner reads its sockets more often than a server does.
import { setTimeout } from "node:timers/promises";
import { Pacer } from "../../model/span/pacer.ts";

await using server = Deno.serve(
  { hostname: "127.0.0.1", port: 0, onListen() {} },
  () => new Response("ok"),
);
let [answers, turns] = [0, 0];
const running = Array.from({ length: Number(Deno.args[0]) }, async () => {
  for (const pacer = new Pacer(); answers < 5; turns++) {
    await pacer.rest();
    while (!pacer.isDue(true));
  }
});
for (; answers < 5; answers++) {
  await setTimeout(10);
  await (await fetch(`http://127.0.0.1:${server.addr.port}/`)).text();
}
await Promise.all(running);
console.log(`${turns}`);
