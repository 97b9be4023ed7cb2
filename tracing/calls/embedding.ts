import { type Attributes, SpanKind } from "@opentelemetry/api";
import { ATTR } from "../attributes.ts";
import { type Fields, firstText, listOf } from "../fields.ts";
import type { Scope } from "../scope.ts";
import { usageOf } from "../tokens/usage.ts";
import { CallSpan, type CallStart, spanName } from "./call.ts";
import { RetrievalSpan } from "./retrieval.ts";
import { recordValue } from "./value.ts";

/** What is known of a call of an embedding model when it starts. */
export interface EmbeddingStart extends CallStart {
  model?: string;
  provider?: string;
  /** A text, or a list of them. */
  input: unknown;
  attributes?: Attributes;
}

const OPERATION = "embeddings";

/** The span of a call of an embedding model. */
export class EmbeddingSpan extends CallSpan {
  /**
   * False inside a retrieval, because a rerun answers that from its documents and needs no vector.
   */
  readonly #keepsVector: boolean;
  #tokens: number | undefined;

  constructor(scope: Scope, start: EmbeddingStart) {
    const { model, provider, input, attributes } = start;
    super(scope, {
      ...start,
      name: spanName(OPERATION, model),
      kind: SpanKind.CLIENT,
      attributes: {
        [ATTR.operation]: OPERATION,
        [ATTR.requestModel]: model,
        [ATTR.provider]: scope.providerName ?? provider,
        ...attributes,
      },
    });
    this.#keepsVector = !(scope.call instanceof RetrievalSpan);
    recordValue(this.recorder, "input", input);
  }

  /** Counts the tokens of one of the provider's responses. Many texts take several requests. */
  addResponse(response: unknown): void {
    const { model, usage, meta, prompt_eval_count }: Fields = Object(response);
    // The fallbacks are the field names of Voyage, Cohere and Ollama.
    const tokens = usageOf(response).input ?? usage?.total_tokens ??
      meta?.billedUnits?.inputTokens ?? prompt_eval_count;
    if (Number.isSafeInteger(tokens)) this.#tokens = (this.#tokens ?? 0) + tokens;
    this.recorder.set({
      [ATTR.responseModel]: firstText(model),
      [ATTR.inputTokens]: this.#tokens,
    });
  }

  /** `result` is a vector, a list of them, or OpenAI's response. */
  returned(result: unknown): void {
    const { data }: Fields = Object(result);
    if (data) this.addResponse(result);
    const listed = data ? listOf(data).map(({ embedding }) => embedding) : result as unknown[];
    const vectors = typeof listed?.[0] === "number" ? [listed] : listed;
    const vector = vectors?.[0];
    if (typeof vector?.[0] === "number") {
      // A single vector is kept, so that a rerun can answer the call. Many would make the span
      // huge.
      const isKept = vectors.length === 1 && this.#keepsVector && this.recorder.capturing;
      this.recorder.set({
        "gen_ai.embeddings.dimension.count": vector.length,
        "embedding.embeddings.0.embedding.vector": isKept ? Array.from<number>(vector) : undefined,
      });
    }
    this.end();
  }
}
