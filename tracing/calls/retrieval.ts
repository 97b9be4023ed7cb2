import { ATTR } from "../attributes.ts";
import { type Fields, withoutEmpty } from "../fields.ts";
import type { Scope } from "../scope.ts";
import { Tuple } from "../values/plain.ts";
import { CallSpan, type CallStart, spanName } from "./call.ts";
import { recordValue } from "./value.ts";

/** What is known of a search when it starts. */
export interface RetrievalStart extends CallStart {
  /** The name of the retriever or the store. */
  source: string;
  /** Missing in a search by vector. */
  query?: unknown;
  /** How many documents are asked for. */
  count?: unknown;
  filter?: unknown;
  /** Whether it gives pairs of a document and its score. */
  hasScores?: boolean;
}

const OPERATION = "retrieval";

/** The span of a search: its query, and the documents in the order of their rank. */
export class RetrievalSpan extends CallSpan {
  /**
   * The documents' scores are kept here, because a store drops them before its retriever returns.
   */
  readonly #scores = new WeakMap<object, number>();

  constructor(scope: Scope, start: RetrievalStart) {
    const { source, query, count, filter } = start;
    super(scope, {
      ...start,
      name: (runName = source) => spanName(OPERATION, runName),
      attributes: {
        [ATTR.operation]: OPERATION,
        [ATTR.kind]: "RETRIEVER",
        "gen_ai.data_source.id": source,
        [ATTR.topK]: Number.isFinite(count) ? count as number : undefined,
      },
    });
    if (typeof query === "string") this.recorder.setText("gen_ai.retrieval.query.text", query);
    else recordValue(this.recorder, "input", query);
    if (filter != null) this.recorder.setJson("nodestep.retrieval.filter", filter);
    this.intercept = scope.rerun?.retrieval({
      hasScores: start.hasScores,
      describe: (on) => new RetrievalSpan(on, start),
    });
  }

  /** Notes the scores in a list of `[document, score]`. */
  addScores(results: unknown): void {
    for (const result of Array.isArray(results) ? results : []) {
      if (Array.isArray(result)) this.#scores.set(Object(result[0]), result[1]);
    }
  }

  /** `results` lists documents, or pairs of a document and its score. */
  returned(results: unknown): void {
    if (this.recorder.capturing && Array.isArray(results)) {
      this.addScores(results);
      const documents = results.map((result) => this.#describe(Object([result].flat()[0])));
      this.recorder.setJson("gen_ai.retrieval.documents", new Tuple(documents));
    }
    this.end();
  }

  #describe(document: Fields): Fields {
    const { id, pageContent: content, metadata } = document;
    // Rerankers and search services put their score among the metadata.
    const scores = [metadata?.relevanceScore, this.#scores.get(document), metadata?.score];
    return withoutEmpty({ id, score: scores.find(Number.isFinite), content, metadata });
  }
}
