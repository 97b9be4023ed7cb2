import type { VNode } from "preact";
import { formatDuration, formatTime } from "../../model/text/format.ts";
import { spanAddress } from "../../model/views/addresses.ts";
import { Time } from "../time.tsx";
import { Windowed } from "../windowed.tsx";
import { AttributeList, Dropped } from "./attribute_list.tsx";
import type { Attributed, Details, ShownLog, Timed } from "./details.ts";
import { Part } from "./span_section.tsx";

function Group(
  { title, attributes, dropped = 0 }: Partial<Attributed> & { title?: VNode | string },
): VNode {
  return (
    <div class="attribute-group">
      {title && <h4>{title}</h4>}
      <AttributeList attributes={attributes ?? []} />
      <Dropped count={dropped} noun="attribute" />
    </div>
  );
}

function When({ time, offset }: Timed): VNode {
  return (
    <span class="faint number" title={formatTime(time)}>
      {offset >= 0 ? `+${formatDuration(offset)}` : <Time iso={time} precision="millisecond" />}
    </span>
  );
}

function Event({ name, ...event }: Details["events"][number]): VNode {
  return (
    <Group
      title={
        <>
          {name} <When {...event} />
        </>
      }
      {...event}
    />
  );
}

function toneOf(severity: string): string | undefined {
  if (/^(?:err|fatal|crit|severe)/i.test(severity)) return "failed";
  return /^warn/i.test(severity) ? "paused" : undefined;
}

function Log({ name, severity, line, ...log }: ShownLog): VNode {
  const title = (
    <>
      <span class="log-line">
        {severity && <span class="badge" data-status={toneOf(severity)}>{severity}</span>}{" "}
        {name && <b>{name}</b>} {line}
      </span>{" "}
      <When {...log} />
    </>
  );
  return <Group title={title} {...log} />;
}

function Link({ traceId, spanId, ...attributed }: Details["links"][number]): VNode {
  const name = `Span ${spanId} of trace ${traceId}`;
  const title = traceId && spanId
    ? <a class="link" href={spanAddress(traceId, spanId)}>{name}</a>
    : name;
  return <Group title={title} {...attributed} />;
}

/** All that was sent with a span, as it was sent. */
export function SpanRecord({ details }: { details: Details }): VNode {
  const { groups, events, logs, links, rest, counts, dropped, resource, scope } = details;
  return (
    <div class="span-column">
      {events.length + dropped.events > 0 && (
        <Part title="Events" count={counts.events}>
          <Dropped count={dropped.events} noun="event" />
          <Windowed
            count={events.length}
            rowHeight={80}
            row={(at) => <Event key={at} {...events[at]} />}
          />
          {rest.events.length > 0 && <Group attributes={rest.events} />}
        </Part>
      )}
      {logs.count > 0 && (
        <Part title="Logs" count={logs.count}>
          <Windowed
            count={logs.entries.length}
            rowHeight={60}
            row={(at) => <Log key={at} {...logs.entries[at]} />}
          />
          {logs.rest.length > 0 && <Group attributes={logs.rest} />}
        </Part>
      )}
      {counts.attributes > 0 && (
        <Part title="Attributes" count={counts.attributes}>
          {groups.map(({ name, attributes }) => (
            <Group key={name} title={name} attributes={attributes} />
          ))}
        </Part>
      )}
      {links.length + dropped.links > 0 && (
        <Part title="Links" count={counts.links}>
          <Dropped count={dropped.links} noun="link" />
          <Windowed
            count={links.length}
            rowHeight={40}
            row={(at) => <Link key={at} {...links[at]} />}
          />
          {rest.links.length > 0 && <Group attributes={rest.links} />}
        </Part>
      )}
      {([["Resource", resource], ["Scope", scope]] as const).map(([title, owner]) =>
        owner.attributes.length + owner.dropped > 0 && (
          <Part key={title} title={title}>
            <Group {...owner} />
          </Part>
        )
      )}
      <Part title="Span">
        <Group attributes={details.fields} />
      </Part>
    </div>
  );
}
