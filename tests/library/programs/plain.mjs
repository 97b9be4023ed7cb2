// Needs no LangChain, and no decorator syntax.
import "nodeartifact/auto";
import { flushTraces, traced, withSpan } from "nodeartifact";

const Agent = traced(
  class Agent {
    async answer() {
      await Promise.resolve();
      return withSpan("ask", { model: "m", input: "Hi" }, () => "Hello");
    }
  },
);
console.log(await new Agent().answer());
await flushTraces();
