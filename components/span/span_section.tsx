import type { ComponentChildren, VNode } from "preact";
import ValueView from "../../islands/value_view.tsx";
import { formatCount } from "../../model/text/format.ts";
import type { Message } from "../../model/messages/messages.ts";
import { Icon } from "../icons.tsx";
import { CopyAction } from "../values/copy_action.tsx";
import { MessageList } from "../values/message_list.tsx";
import { TryAgain } from "../try_again.tsx";
import { useFetched } from "../browser/use_fetched.ts";
import { AttributeList } from "./attribute_list.tsx";
import { DocumentList } from "./document_list.tsx";
import { Fold } from "./fold.tsx";
import type { Section, Shown } from "./details.ts";

/** A longer conversation shows only its latest messages at first. */
const LATEST_MESSAGES = 6;

interface PartProps {
  title: string;
  count?: number;
  children: ComponentChildren;
}

export function Part({ title, count, children }: PartProps): VNode {
  return (
    <section class="span-part">
      <h3 class="section-title">
        {title} {count !== undefined && <span class="faint">{formatCount(count)}</span>}
      </h3>
      {children}
    </section>
  );
}

export function SpanSection({ section }: { section: Section }): VNode | null {
  if (section.as === "figure") return null;
  const count = "count" in section ? section.count ?? 0 : 0;
  return (
    <Part title={section.label} count={count > 1 ? count : undefined}>
      {"count" in section && section.shortened && (
        <p class="callout">
          <Icon name="info" />
          <span>
            Shortened by the sender: some {section.as === "rows" ? "items" : section.as}{" "}
            or long texts are left out.
          </span>
        </p>
      )}
      <SectionBody {...section} />
    </Part>
  );
}

function SectionBody(section: Section): VNode {
  switch (section.as) {
    case "messages":
      return <Conversation {...section} />;
    case "documents":
      return <DocumentList {...section} />;
    case "rows":
      return (
        <div class="attribute-group">
          <AttributeList attributes={section.rows} />
        </div>
      );
    case "value":
      return <ValueView {...section} compact />;
    default:
      return <Listing {...section} />;
  }
}

function Conversation({ messages: sent, src, open }: Extract<Section, { as: "messages" }>): VNode {
  const { data: messages = sent, error, retry } = useFetched<Message[]>(src, "json");
  if (!messages) {
    return (
      <p class="faint" role="status">
        {error ? `The messages could not be loaded. ${error}` : "Loading a long conversation…"}{" "}
        <a href={src}>Open it as text</a> {error && <TryAgain retry={retry} />}
      </p>
    );
  }
  const earlier = messages.length - LATEST_MESSAGES;
  if (earlier < 3) return <MessageList messages={messages} open={open} />;
  return (
    <>
      <Fold title={`${formatCount(earlier)} earlier messages`}>
        <MessageList messages={messages.slice(0, earlier)} />
      </Fold>
      <MessageList messages={messages.slice(earlier)} />
    </>
  );
}

/** Code with its line numbers, or what it printed. */
export function Listing({ as, ...value }: Shown & { as: string }): VNode {
  const { text, label } = value;
  if (text === undefined) return <ValueView {...value} />;
  const lines = text.replace(/\n+$/, "").split("\n");
  return (
    <div class="listing" data-as={as}>
      <pre class="code" tabIndex={lines.length > 12 || text.length > 600 ? 0 : undefined}>
        {as === "code" ? lines.map((line, key) => <span key={key}>{`${line}\n`}</span>) : lines.join("\n")}
      </pre>
      <CopyAction label={`Copy ${label}`} text={() => text} />
    </div>
  );
}
