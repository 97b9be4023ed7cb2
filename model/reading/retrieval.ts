import { RETRIEVAL_DOCUMENTS, RETRIEVAL_QUERY } from "../conventions/gen_ai.ts";
import { shortenedKeys } from "../conventions/nodestep.ts";
import { INPUT_VALUE, OUTPUT_VALUE, SPAN_KIND } from "../conventions/open_inference.ts";
import { indexed, jsonAt, textAt, toNumber } from "../conventions/values.ts";
import { cutOf, trueIndex } from "../text/shortening.ts";
import { itemsLeftOut } from "../text/list_mark.ts";
import type { Attributes, Span } from "../span/span.ts";
import {
  asRecord,
  asString,
  isRecord,
  type JsonRecord,
  parseIfJson,
  textOf,
} from "../text/json.ts";

/** One result of a search. What it does not state is `null`. */
export interface RankedDocument {
  /** From 1. Unknown in a list that lost items and does not say how many. */
  rank: number | null;
  id: string | null;
  score: number | null;
  /** The file or the address that it comes from, with its page if it names one. */
  source: string | null;
  content: string | null;
  metadata: JsonRecord | null;
}

export interface Retrieval {
  query: string | null;
  /** Best first. `null` if the span does not record them, which is not the same as none found. */
  documents: RankedDocument[] | null;
  /** The sender left out documents, or parts of them. */
  shortened: boolean;
}

/** Where OpenInference flattens a retriever's documents, and a reranker's. */
const FLATTENED = ["retrieval.documents.", "reranker.output_documents."];
const SOURCE_KEYS = ["source", "url", "file_path", "file_name", "filename", "title"];

/**
 * The query and the results of a search, or `null` for any other span.
 *
 * @example
 * spanRetrieval(span)?.documents?.map(({ source }) => source); // ["refunds.md"]
 */
export function spanRetrieval({ attributes }: Span): Retrieval | null {
  const isSearch = ["RETRIEVER", "RERANKER"].includes(attributes.get(SPAN_KIND) as string) ||
    attributes.has(RETRIEVAL_QUERY) || attributes.has(RETRIEVAL_DOCUMENTS);
  if (!isSearch) return null;
  const key = attributes.has(RETRIEVAL_DOCUMENTS) ? RETRIEVAL_DOCUMENTS : OUTPUT_VALUE;
  const flat = flattenedDocuments(attributes);
  const list = flat ?? jsonAt(attributes, key);
  const shortened = !flat && shortenedKeys(attributes).includes(key);
  const cut = cutOf(list, shortened);
  const documents = Array.isArray(list)
    ? list.flatMap((item, position) => {
      if (cut === "marked" && itemsLeftOut(item) !== null) return [];
      return readDocument(item, cut === "unmarked" ? null : trueIndex(list, position, cut) + 1);
    })
    : null;
  const query = textAt(attributes, RETRIEVAL_QUERY) ?? textAt(attributes, "reranker.query") ??
    textAt(attributes, INPUT_VALUE) ?? null;
  return { query, documents, shortened };
}

function flattenedDocuments(attributes: Attributes): JsonRecord[] | undefined {
  const items = FLATTENED.flatMap((prefix) => indexed(attributes, prefix));
  return items.length === 0 ? undefined : items.map((item) => ({
    id: item["document.id"],
    score: item["document.score"],
    content: item["document.content"],
    metadata: item["document.metadata"],
  }));
}

function readDocument(item: unknown, rank: number | null): RankedDocument {
  const fields = isRecord(item) ? item : { content: item };
  const { id, score, metadata: given, content, pageContent, page_content, text, ...rest } = fields;
  const stated = typeof given === "string" ? parseIfJson(given) : given;
  // A store of the application's own has fields of any name.
  const metadata = { ...rest, ...isRecord(stated) ? stated : stated ? { metadata: stated } : {} };
  const body = content ?? pageContent ?? page_content ?? text;
  const source = SOURCE_KEYS.map((key) => asString(metadata[key])).find(Boolean);
  const page = asRecord(metadata.loc).pageNumber ?? metadata.page_label;
  return {
    rank,
    id: id == null ? null : textOf(id),
    score: toNumber(score),
    source: source && page != null ? `${source}, page ${textOf(page)}` : source ?? null,
    content: body == null ? null : textOf(body),
    metadata: Object.keys(metadata).length > 0 ? metadata : null,
  };
}
