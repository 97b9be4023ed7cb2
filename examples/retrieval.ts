// A chain that answers from a manual, for a named user: a retrieval, a prompt and a model call.
import { Embeddings } from "@langchain/core/embeddings";
import { StringOutputParser } from "@langchain/core/output_parsers";
import { ChatPromptTemplate } from "@langchain/core/prompts";
import { RunnablePassthrough, RunnableSequence } from "@langchain/core/runnables";
import { FakeVectorStore } from "@langchain/core/utils/testing";
import { instrument, withContext } from "nodeartifact";
import { ScriptedModel } from "./scripted_model.ts";

const TOPICS = [/refund/gi, /ship/gi, /warranty/gi, /days|week|long/gi];

/** Counts a few words, so that the example needs no API key. */
class TopicEmbeddings extends Embeddings {
  embedQuery(text: string): Promise<number[]> {
    return Promise.resolve(TOPICS.map((topic) => text.match(topic)?.length ?? 0));
  }

  embedDocuments(texts: string[]): Promise<number[][]> {
    return Promise.all(texts.map((text) => this.embedQuery(text)));
  }
}

const manual = new FakeVectorStore(new TopicEmbeddings({}));
await manual.addDocuments([
  ["shipping.md", "Orders ship within two days."],
  ["refunds.md", "A refund takes a week. We refund to the card that paid."],
  ["warranty.md", "The warranty covers repairs, and gives no refund."],
].map(([source, pageContent]) => ({ pageContent, metadata: { source } })));

const chain = instrument(RunnableSequence.from([
  {
    pages: manual.asRetriever(3).pipe((found) => found.map((page) => page.pageContent).join("\n")),
    question: new RunnablePassthrough(),
  },
  ChatPromptTemplate.fromMessages([["system", "Answer from:\n{pages}"], ["user", "{question}"]]),
  new ScriptedModel([{ text: "A refund takes a week.", tokens: [64, 7] }]),
  new StringOutputParser(),
]));

const answer = await withContext(
  { session: "faq-3", user: "customer-12", tags: ["help-centre"] },
  () => chain.invoke("How long does a refund take?", { runName: "faq" }),
);
console.log(answer);
