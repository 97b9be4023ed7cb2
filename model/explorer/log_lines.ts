import type { LogEntry } from "../reading/logs.ts";
import { jsonAttributes } from "../reading/span_view.ts";
import type { Span } from "../span/span.ts";
import { formatDuration, isoTime, spacedJson } from "../text/format.ts";

/** As in `+12 ms WARN cart.saved: stock is low {"left": 2}`. */
export function logLine({ start }: Span, log: LogEntry): string {
  const { time, severity, name, body, attributes } = log;
  const said = body === undefined || typeof body === "string" ? body : spacedJson(body);
  return [
    time >= start ? `+${formatDuration(Number(time - start))}` : time > 0n && isoTime(time),
    severity,
    name && (said ? `${name}:` : name),
    said,
    attributes.size > 0 && spacedJson(jsonAttributes(attributes)),
  ].filter(Boolean).join(" ").replaceAll("\n", "\n  ");
}
