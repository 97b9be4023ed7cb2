import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isWholeImage } from "../../model/text/embedded_images.ts";
import type { Part } from "../../model/messages/message_parts.ts";
import { formatToolCall, type Message, type Role } from "../../model/messages/messages.ts";
import { Icon, type IconName } from "../icons.tsx";
import { Collapsed, ON_SERVER } from "./collapsed.ts";
import { MessageBody, type ValueRenderer } from "./message_body.tsx";
import { PREVIEW_LENGTH, previewOf, prosePreview } from "../../model/views/previews.ts";

interface FoldedMessageProps extends ValueRenderer {
  message: Message;
  open?: boolean;
}

const ROLES: Record<Role, [name: string, icon: IconName]> = {
  system: ["System", "code"],
  user: ["User", "user"],
  assistant: ["Assistant", "model"],
  tool: ["Tool", "tool"],
  omitted: ["Left out", "info"],
};

/**
 * Which messages the reader has opened. This is kept outside the component, which unmounts when its
 * row scrolls out of view.
 */
const opened = new WeakMap<Message, boolean>();

/** A message on a few lines, which opens to the whole of it. */
export function FoldedMessage({ message, open, Value }: FoldedMessageProps): JSX.Element {
  const element = useRef<HTMLDetailsElement>(null);
  const [, redraw] = useState({});
  const isOpen = opened.get(message) ?? open ?? false;
  function onToggle(): void {
    // The `toggle` event is asynchronous, so the component may have unmounted by now.
    if (!element.current) return;
    opened.set(message, element.current.open);
    redraw({});
  }
  // The reader may have opened it before the script ran.
  useLayoutEffect(() => void (element.current!.open !== isOpen && onToggle()), []);

  const [name, icon] = ROLES[message.role];
  const cutShort = /^(length|content_filter|error)$/.test(message.finishReason ?? "");
  return (
    <details
      class="message"
      data-role={message.role}
      open={isOpen}
      ref={element}
      onToggle={onToggle}
    >
      <summary>
        <span class="message-role">
          <Icon name={icon} />
          {name}
        </span>{" "}
        <span class="message-preview">
          {message.parts.map((part, key) => <Preview key={key} part={part} />)}
          {message.parts.length === 0 && <span class="faint">No content</span>}
        </span>
        {cutShort && <span class="badge" data-status="paused">ended: {message.finishReason}</span>}
        <Icon name="right" class="message-chevron" />
      </summary>
      {/* Without a script nothing can be added later, so the server sends every body. */}
      {(isOpen || ON_SERVER) && (
        <Collapsed.Provider value={!isOpen}>
          <MessageBody message={message} Value={Value} />
        </Collapsed.Provider>
      )}
    </details>
  );
}

function Preview({ part }: { part: Part }): JSX.Element {
  switch (part.type) {
    case "text":
      return <span class="message-text">{prosePreview(part.text)}</span>;
    case "reasoning":
      return <span class="message-aside">Reasoning</span>;
    case "tool_call":
      return <code class="message-call">{formatToolCall(part, PREVIEW_LENGTH)}</code>;
    case "tool_result":
      return (
        <code class="message-result" data-status={part.failed ? "failed" : undefined}>
          <b>{part.name}</b> {part.failed ? "failed: " : "→ "}
          {previewOf(part.result)}
        </code>
      );
    default:
      return part.url && isWholeImage(part.url)
        ? <img class="message-thumbnail" src={part.url} alt={part.name ?? "Image"} />
        : (
          <span class="message-aside">
            {part.name ?? (part.type === "image" ? "Image" : "File")}
          </span>
        );
  }
}
