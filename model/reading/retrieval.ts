import { rulesOf } from "../conventions/registry.ts";
import { callArguments, indexed, textAt, toNumber } from "../conventions/values.ts";
import { cutOf, trueIndex } from "../text/shortening.ts";
import { itemsLeftOut } from "../text/list_mark.ts";
import type { Attributes, Span } from "../span/span.ts";
import {
  asArray,
  asRecord,
  asString,
  isRecord,
  type JsonRecord,
  parseIfJson,
  textOf,
} from "../text/json.ts";
import { fieldText } from "./fields.ts";
import { fieldValue } from "./read_span.ts";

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
const SOURCE_KEYS = ["source", "url", "doc_uri", "file_path", "file_name", "filename", "title"];

/**
 * The query and the results of a search, or `null` for any other span.
 *
 * @example
 * spanRetrieval(span)?.documents?.map(({ source }) => source); // ["refunds.md"]
 */
export function spanRetrieval(span: Span): Retrieval | null {
  const { attributes } = span;
  if (!rulesOf(span).conventions.some((convention) => convention.isSearch?.(span))) return null;
  const flat = flattenedDocuments(attributes);
  const output = flat ? null : fieldValue(span, "output");
  const found = parseIfJson(output?.text ?? "");
  const list = flat ?? asRecord(found).documents ?? asRecord(found).output ?? found;
  const shortened = output?.shortened ?? false;
  const cut = cutOf(list, shortened);
  const documents = Array.isArray(list)
    ? list.flatMap((item, position) => {
      if (cut === "marked" && itemsLeftOut(item) !== null) return [];
      return readDocument(item, cut === "unmarked" ? null : trueIndex(list, position, cut) + 1);
    })
    : null;
  const query = textAt(attributes, "reranker.query") ?? queryIn(fieldText(span, "input"));
  return { query, documents, shortened };
}

/** The input is the query, or the arguments of a call that have it. */
function queryIn(input: string | undefined): string | null {
  if (input === undefined) return null;
  const json = parseIfJson(input);
  const call = callArguments(json);
  const query = call?.args[0] ?? asRecord(call?.kwargs ?? json).query;
  return asString(query) ?? partsText(asRecord(query).content) ?? input;
}

/** The text of content that is a list of parts. */
function partsText(content: unknown): string | undefined {
  const texts = asArray(content).map((part) => asString(asRecord(part).text));
  return texts.length > 0 && !texts.includes(undefined) ? texts.join("\n") : undefined;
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
    content: body == null ? null : partsText(body) ?? textOf(body),
    metadata: Object.keys(metadata).length > 0 ? metadata : null,
  };
}
