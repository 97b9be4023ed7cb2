// OpenAI's embeddings.
import { Buffer } from "node:buffer";
import type { JsonRecord } from "../text/json.ts";
import { jsonResponse } from "./formats.ts";

export const EMBEDDINGS_PATHS = /\/embeddings(?:\?|$)/;

export function embeddingsResponse(
  { model, encoding_format: encoding }: JsonRecord,
  vectors: readonly number[][],
): Response {
  const data = vectors.map((vector, index) => ({
    object: "embedding",
    index,
    embedding: encoding === "base64"
      ? Buffer.from(Float32Array.from(vector).buffer).toString("base64")
      : vector,
  }));
  return jsonResponse({
    object: "list",
    model,
    data,
    usage: { prompt_tokens: 0, total_tokens: 0 },
  });
}
