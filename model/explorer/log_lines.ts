import { otherLogs, readLog } from "../reading/logs.ts";
import { jsonAttributes } from "../reading/span_view.ts";
import type { Span, SpanEvent } from "../span/span.ts";
import { clip, counted, formatDuration, isoTime, spacedJson } from "../text/format.ts";

const MOST_LINES = 5000;
const ABRIDGED = { lines: 10, characters: 190 };

/**
 * A span's logs, one on each line. If there are too many, it keeps the latest, since they explain
 * how the span ended.
 */
export function logTexts(span: Span): { text: string; abridged: string } {
  const logs = otherLogs(span);
  const lines = logs.slice(-MOST_LINES).map((log) => logLine(span, log));
  const earlier = logs.length - lines.length;
  if (earlier > 0) lines.unshift(`(An export also has ${counted(earlier, "earlier record")}.)`);
  const latest = lines.slice(-ABRIDGED.lines).map((line) => clip(line, ABRIDGED.characters));
  return { text: lines.join("\n"), abridged: latest.join("\n") };
}

/** As in `+12 ms WARN cart.saved: stock is low {"left": 2}`. */
function logLine({ start }: Span, log: SpanEvent): string {
  const { time, severity, name, body, attributes } = readLog(log);
  const message = body === undefined || typeof body === "string" ? body : spacedJson(body);
  return [
    time >= start ? `+${formatDuration(Number(time - start))}` : time > 0n && isoTime(time),
    severity,
    name && (message ? `${name}:` : name),
    message,
    attributes.size > 0 && spacedJson(jsonAttributes(attributes)),
  ].filter(Boolean).join(" ").replaceAll("\n", "\n  ");
}
