import type { Details, Section } from "../../components/span/details.ts";
import {
  evaluationResults,
  isGenAiEvent,
  verdictText,
} from "../../model/conventions/gen_ai_events.ts";
import { otherLogs, readLog } from "../../model/reading/logs.ts";
import { jsonEvent } from "../../model/reading/span_view.ts";
import type { Span } from "../../model/span/span.ts";
import { cut, LIMITS } from "../../model/text/compact.ts";
import { counted, isoTime } from "../../model/text/format.ts";
import { stringifyJson } from "../../model/text/json.ts";
import type { SpanValues } from "./span_values.ts";

/** A body that is longer than this, or structured, is shown as a row that can be expanded. */
const LONGEST_LINE = 400;
const LONGEST_SEVERITY = 20;

export function evaluationSections(span: Span, values: SpanValues): Section[] {
  const results = evaluationResults(span);
  if (results.length === 0) return [];
  const { first, rest } = values.split("Evaluations", results, (batch) => batch);
  const rows = first.map((result) =>
    values.attribute(cut(result.name, LIMITS.name), verdictText(result))
  );
  return [{ as: "rows", label: "Evaluations", rows: rows.concat(rest), count: results.length }];
}

/**
 * A model call logs its whole conversation. The page shows that elsewhere, so those records share
 * one row.
 */
export function describeLogs(span: Span, values: SpanValues): Details["logs"] {
  const others = otherLogs(span);
  const { first, rest } = values.split("Logs", others, (batch) => batch.map(jsonEvent));
  const entries = first.map(readLog).map(({ name, time, severity, body, ...log }) => {
    const line = typeof body === "string" && body.length <= LONGEST_LINE ? body : null;
    const { attributes, dropped } = values.attributed(log);
    const opened = line === null && body !== undefined
      ? values.attributes(new Map([["Body", body]]))
      : [];
    return {
      ...{ line, dropped },
      name: name && cut(name, LIMITS.name),
      severity: severity && cut(severity, LONGEST_SEVERITY),
      time: isoTime(time),
      offset: Number(time - span.start),
      attributes: opened.concat(attributes),
    };
  });
  const genAiEvents = span.events.filter((event) => event.isLog && isGenAiEvent(event));
  if (genAiEvents.length > 0) {
    const row = values.show(
      counted(genAiEvents.length, "GenAI record"),
      stringifyJson(genAiEvents.map(jsonEvent)),
    );
    rest.push({ ...row, folded: { preview: "Open as JSON" } });
  }
  return { entries, rest, count: genAiEvents.length + others.length };
}
