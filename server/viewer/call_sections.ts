import type { Attribute, Section, ShownDocument } from "../../components/span/details.ts";
import { previewOf } from "../../model/views/previews.ts";
import { TOOL_DEFINITIONS } from "../../model/conventions/gen_ai.ts";
import { shortenedKeys } from "../../model/conventions/nodestep.ts";
import { callSettings } from "../../model/reading/call_settings.ts";
import { fieldValue } from "../../model/reading/read_span.ts";
import { type RankedDocument, spanRetrieval } from "../../model/reading/retrieval.ts";
import type { Span } from "../../model/span/span.ts";
import { cut, LIMITS } from "../../model/text/compact.ts";
import { formatMillis } from "../../model/text/format.ts";
import { asRecord, asString, stringifyJson, textOf } from "../../model/text/json.ts";
import type { SpanValues } from "./span_values.ts";

const DOCUMENT_PREVIEW = 600;

/** The query and the documents of a search. Undefined for any other span. */
export function retrievalSections(span: Span, values: SpanValues): Section[] | undefined {
  const retrieval = spanRetrieval(span);
  if (!retrieval) return undefined;
  const { query, documents, shortened } = retrieval;
  const sections: Section[] = query ? [{ as: "value", ...values.show("Query", query) }] : [];
  if (!documents) {
    const output = fieldValue(span, "output");
    if (output) sections.push({ as: "value", ...values.show("Output", output.text, shortened) });
    return sections;
  }
  const { first, rest } = values.split("Documents", documents, (batch) => batch);
  const shown = first.map((document) => showDocument(document, values));
  const count = Math.max(documents.length, documents.at(-1)?.rank ?? 0);
  sections.push({ as: "documents", label: "Documents", documents: shown, count, shortened });
  if (rest.length > 0) sections.push({ as: "rows", label: "More documents", rows: rest });
  return sections;
}

function showDocument(document: RankedDocument, values: SpanValues): ShownDocument {
  const { rank, id, score, source, content, metadata } = document;
  const title = source ?? id;
  const stated = Object.entries({ id, content, metadata }).filter(([, value]) => value !== null);
  return {
    rank,
    score,
    title: title && cut(title, LIMITS.name),
    preview: cut(content ?? "", DOCUMENT_PREVIEW),
    whole: values.show(`Document ${rank ?? ""}`, stringifyJson(Object.fromEntries(stated))),
  };
}

/** A call's settings, the tools that it offered, and the wait for its first chunk. */
export function requestSections(span: Span, values: SpanValues): Section[] {
  const { settings = {}, tools = [], firstChunkMs = null } = callSettings(span) ?? {};
  const rows = <T>(name: string, items: T[], row: (item: T) => Attribute): Attribute[] => {
    const { first, rest } = values.split(name, items, (batch) => batch);
    return first.map(row).concat(rest);
  };
  const sections: Section[] = [
    {
      as: "rows",
      label: "Settings",
      rows: rows(
        "Settings",
        Object.entries(settings),
        ([name, value]) => values.attribute(name, textOf(value)),
      ),
    },
    {
      as: "rows",
      label: "Tools offered",
      rows: rows("Tools", tools, (tool) => toolRow(tool, values)),
      count: tools.length,
      shortened: shortenedKeys(span.attributes).includes(TOOL_DEFINITIONS),
    },
    { as: "figure", label: "First chunk", text: formatMillis(firstChunkMs) },
  ];
  return sections.filter((section) =>
    section.as === "rows" ? section.rows.length > 0 : firstChunkMs !== null
  );
}

function toolRow(tool: unknown, values: SpanValues): Attribute {
  const { name, type, description } = asRecord(asRecord(tool).function ?? tool);
  const label = cut(asString(name ?? type) ?? "", LIMITS.name);
  const text = textOf(tool);
  return {
    ...values.show(label, text),
    folded: { preview: previewOf(asString(description) || text) },
  };
}
