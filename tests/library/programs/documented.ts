import { enableTracing, traced } from "nodeartifact";

enableTracing({
  exporters: [{
    name: "docstrings",
    send: (spans) => Promise.resolve(console.log(spans[0].attributes["agent.docstring"])),
  }],
});

@traced
class Planner {
  /** Plans a trip. */
  plan(_city: string): void {}
}

new Planner().plan("Oslo");
