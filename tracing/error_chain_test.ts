import assert from "node:assert/strict";
import { recorder } from "../tests/library/support.ts";
import { withSpan } from "./agents/with_span.ts";

function headingsOf(error) {
  const { tracerProvider, one } = recorder();
  assert.throws(() =>
    withSpan("work", { tracerProvider }, () => {
      throw error;
    })
  );
  const stack = one("work").events[0].attributes["exception.stacktrace"];
  return stack.split("\n").filter((line) => !/^\s/.test(line));
}

Deno.test("an error's causes are recorded, with their secrets masked", () => {
  const refused = new RangeError("refused", { cause: { port: 9, password: "hunter2222" } });
  const cause = new AggregateError([refused], "every address");
  const [first, second, third, last] = headingsOf(new TypeError("fetch failed", { cause }));
  assert.deepEqual([first, second, third], [
    "TypeError: fetch failed",
    "Caused by: AggregateError: every address",
    "Caused by: RangeError: refused",
  ]);
  assert.match(last, /^Caused by: .*"port":9/);
  assert.doesNotMatch(last, /hunter/);
});

Deno.test("causes that loop, throw or never end are cut off", () => {
  const looping = new Error("again");
  looping.cause = looping;
  const withCause = (get) => Object.defineProperty(new Error("odd"), "cause", { get });
  const endless = () => withCause(endless);
  const counts = [looping, withCause(assert.fail), endless()].map((one) => headingsOf(one).length);
  assert.deepEqual(counts, [1, 1, 8]);
});
