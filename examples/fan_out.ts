// One node run three times at once, through `Send`, and a last node that compares the results.
import { Annotation, END, Send, START, StateGraph } from "@langchain/langgraph";
import { configure, instrument } from "nodeartifact";
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { ScriptedModel } from "./scripted_model.ts";

interface Quote {
  carrier: string;
  euros: number;
  days: number;
}

const QUOTES: Quote[] = [
  { carrier: "air", euros: 41, days: 1 },
  { carrier: "road", euros: 12, days: 3 },
  { carrier: "rail", euros: 9, days: 6 },
];

const State = Annotation.Root({
  request: Annotation<string>,
  carriers: Annotation<string[]>,
  quotes: Annotation<Quote[]>({ reducer: (all, more) => all.concat(more), default: () => [] }),
  advice: Annotation<string>,
});

const model = new ScriptedModel([
  { text: "Send it by road: 12 EUR, and it arrives in 3 days.", tokens: [96, 17] },
]);

const graph = new StateGraph(State)
  .addNode("plan", () => ({ carriers: QUOTES.map(({ carrier }) => carrier) }))
  .addNode("get_quote", async ({ carrier }: { carrier: string }) => {
    const quote = QUOTES.find((quote) => quote.carrier === carrier)!;
    await delay(15 * quote.days);
    return { quotes: [quote] };
  })
  .addNode("advise", async ({ request, quotes }) => ({
    advice: (await model.invoke(`${request}\nQuotes: ${JSON.stringify(quotes)}`)).text,
  }))
  .addEdge(START, "plan")
  .addConditionalEdges(
    "plan",
    ({ carriers }) => carriers.map((carrier) => new Send("get_quote", { carrier })),
    ["get_quote"],
  )
  .addEdge("get_quote", "advise")
  .addEdge("advise", END)
  .compile({ name: "shipping" });

const tracerProvider = configure({ endpoint: process.env.OTLP_ENDPOINT, serviceName: "shipping" });
const { advice } = await instrument(graph, { tracerProvider }).invoke(
  { request: "What is the cheapest way to get a parcel to Lyon within four days?" },
  { configurable: { thread_id: "parcel-12" } },
);
console.log(advice);
