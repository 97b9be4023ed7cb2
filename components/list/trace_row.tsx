import type { VNode } from "preact";
import { clip, counted, formatMillis, UNKNOWN } from "../../model/text/format.ts";
import type { Hit } from "../../model/search/hit.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { threadAddress } from "../../model/views/addresses.ts";
import { SearchHit } from "../search_hit.tsx";
import { Cost, Tokens } from "../spend.tsx";
import { Labels, StatusLabel } from "../status.tsx";
import { Time } from "../time.tsx";

export function TraceColumns(): VNode {
  return (
    <tr>
      <th scope="col" class="trace-pick">
        <span class="visually-hidden">Compare</span>
      </th>
      <th scope="col" class="trace-status">Status</th>
      <th scope="col" class="trace-input">Input</th>
      <th scope="col" class="trace-thread">Thread</th>
      <th scope="col" class="trace-service">Service</th>
      <th scope="col" class="trace-tokens number">Tokens</th>
      <th scope="col" class="trace-cost number">Cost</th>
      <th scope="col" class="trace-duration number">Duration</th>
      <th scope="col" class="trace-start number">Start</th>
    </tr>
  );
}

interface TraceRowProps {
  trace: Summary & { hit?: Hit };
  picked: boolean;
  onPick(trace: Summary): void;
}

export function TraceRow({ trace, picked, onPick }: TraceRowProps): VNode {
  const { traceId, status, thread, service, error, errorCount } = trace;
  const title = traceTitle(trace);
  return (
    <tr id={`trace-${traceId}`}>
      <td class="trace-pick">
        <input
          type="checkbox"
          aria-label="Pick to compare"
          checked={picked}
          onChange={() => onPick(trace)}
        />
      </td>
      <td class="trace-status">
        <StatusLabel status={status} />
      </td>
      <td class="trace-input">
        <div>
          <a class="trace-link truncate" href={`/traces/${traceId}`} title={title}>{clip(title)}</a>
          {trace.labels.length > 0 && <Labels labels={trace.labels} />}
          {error && (
            <span class="trace-error truncate" title={error}>
              {status === "failed" ? clip(error, 160) : counted(errorCount, "error")}
            </span>
          )}
        </div>
        {trace.hit && <SearchHit traceId={traceId} hit={trace.hit} />}
      </td>
      <td class="trace-thread truncate">
        {thread ? <a href={threadAddress(thread)} title={thread}>{thread}</a> : UNKNOWN}
      </td>
      <td class="trace-service truncate">
        {service ? <span title={service}>{service}</span> : UNKNOWN}
      </td>
      <td class="trace-tokens number">
        <Tokens {...trace} />
      </td>
      <td class="trace-cost number">
        <Cost {...trace} />
      </td>
      <td class="trace-duration number">{formatMillis(trace.durationMs)}</td>
      <td class="trace-start number">
        <Time iso={trace.startTime} />
      </td>
    </tr>
  );
}
