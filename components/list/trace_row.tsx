import type { VNode } from "preact";
import { clip, counted, formatMillis, UNKNOWN } from "../../model/text/format.ts";
import type { Hit } from "../../model/search/hit.ts";
import type { Summary } from "../../model/trace/summary.ts";
import { traceTitle } from "../../model/trace/title.ts";
import {
  type Search,
  searchAddress,
  type Sort,
  threadAddress,
  withParams,
} from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { SearchHit } from "../search/hit.tsx";
import { Cost, Tokens } from "../spend.tsx";
import { Labels, StatusLabel } from "../status.tsx";
import { Time } from "../time.tsx";
import { RowFacts } from "./row_facts.tsx";

export function TraceColumns({ search }: { search: Search }): VNode {
  const sorting = (name: string, sort?: Sort): VNode => (
    <th
      scope="col"
      class={`trace-${sort ?? "start"} number`}
      aria-sort={sort === search.sort ? "descending" : undefined}
    >
      <a class="sort-link" href={searchAddress({ ...search, cursor: null, sort })}>
        {sort === search.sort && <Icon name="down" />}
        {name}
      </a>
    </th>
  );
  return (
    <tr>
      <th scope="col" class="trace-pick">
        <span class="visually-hidden">Compare</span>
      </th>
      <th scope="col" class="trace-status">Status</th>
      <th scope="col" class="trace-input">Input</th>
      <th scope="col" class="trace-thread">Thread</th>
      <th scope="col" class="trace-service">Service</th>
      {sorting("Tokens", "tokens")}
      {sorting("Cost", "cost")}
      {sorting("Duration", "duration")}
      {sorting("Start")}
    </tr>
  );
}

interface TraceRowProps {
  trace: Summary & { hit?: Hit };
  showsAnswer: boolean;
  /** The term of the search that names a node or an edge. The row opens at that step. */
  step: string | undefined;
  picked: boolean;
  onPick(trace: Summary): void;
}

export function TraceRow({ trace, showsAnswer, step, picked, onPick }: TraceRowProps): VNode {
  const { traceId, status, thread, service, error, errorCount } = trace;
  const title = traceTitle(trace);
  const href = step ? withParams(`/traces/${traceId}/step`, { q: step }) : `/traces/${traceId}`;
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
          <a class="trace-link truncate" href={href} title={title}>{clip(title)}</a>
          {trace.labels.length > 0 && <Labels labels={trace.labels} />}
          {error && (
            <span class="trace-error truncate" title={error}>
              {status === "failed" ? clip(error, 160) : counted(errorCount, "error")}
            </span>
          )}
          <RowFacts {...trace} />
        </div>
        {showsAnswer && trace.answer && (
          <p class="trace-answer truncate" title={trace.answer}>
            <Icon name="reply" />
            {trace.answer}
          </p>
        )}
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
