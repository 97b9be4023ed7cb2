import type { VNode } from "preact";
import { Icon } from "../components/icons.tsx";
import { Dropped } from "../components/span/attribute_list.tsx";
import type { Details } from "../components/span/details.ts";
import { Fold } from "../components/span/fold.tsx";
import { SpanHead } from "../components/span/span_head.tsx";
import { SpanRecord } from "../components/span/span_record.tsx";
import { Listing, Part, SpanSection } from "../components/span/span_section.tsx";
import type { Note } from "../model/notes/notes.ts";
import ValueView from "./value_view.tsx";

interface SpanDetailsProps {
  details: Details;
  /** All of the trace's. */
  notes: readonly Note[];
  beside?: boolean;
}

/** One span: first what it means, then all that was sent. `beside` is for the timeline's pane. */
export default function SpanDetails(props: SpanDetailsProps): VNode {
  const { error, interrupts, sections, dropped } = props.details;
  return (
    <article class="span-details">
      <SpanHead {...props} />
      <div class="span-columns">
        <div class="span-column">
          {error && (
            <div class="callout span-error" data-status="failed">
              <Icon name="failed" />
              <div>
                <strong>{error.text}</strong>
                {error.stack && (
                  <Fold title="Stack trace">
                    <Listing as="output" {...error.stack} />
                  </Fold>
                )}
              </div>
            </div>
          )}
          <Dropped count={dropped.attributes} noun="attribute" />
          {interrupts.map((payload, key) => (
            <Part key={key} title={`Paused on ${payload.label}`}>
              <ValueView {...payload} compact />
            </Part>
          ))}
          {sections.map((section) => <SpanSection key={section.label} section={section} />)}
        </div>
        <SpanRecord details={props.details} />
      </div>
    </article>
  );
}
