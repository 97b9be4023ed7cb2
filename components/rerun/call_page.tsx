import type { ComponentChildren, VNode } from "preact";
import { spanAddress } from "../../model/views/addresses.ts";
import { Icon } from "../icons.tsx";
import { type Heading, TraceHeading } from "../trace/heading.tsx";

interface CallPageProps {
  heading: Heading;
  call: { traceId: string; spanId: string; request: { model: string | null }; caveats: string[] };
  title: string;
  children: ComponentChildren;
}

/** What the pages that send a model call again have in common. */
export function CallPage({ heading, call, title, children }: CallPageProps): VNode {
  return (
    <main id="main" class="span-page">
      <TraceHeading {...heading} />
      <div class="rerun-page call-page">
        <header>
          <h2>{title}</h2>
          <p class="muted">
            From{" "}
            <a href={spanAddress(call.traceId, call.spanId)}>
              the call of {call.request.model ?? "a model"}
            </a>
          </p>
        </header>
        {call.caveats.map((caveat) => (
          <div key={caveat} class="callout" data-status="paused">
            <Icon name="warning" />
            <p>{caveat}</p>
          </div>
        ))}
        {children}
      </div>
    </main>
  );
}
