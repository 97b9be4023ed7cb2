import type { ComponentType, JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import { splitAtImages, withoutImages } from "../../model/text/embedded_images.ts";
import type { Part } from "../../model/messages/message_parts.ts";
import { type Message, messageText } from "../../model/messages/messages.ts";
import { Icon } from "../icons.tsx";
import { Collapsed } from "./collapsed.ts";
import { CopyAction } from "./copy_action.tsx";
import { Markdown } from "./markdown.tsx";
import { Media } from "./media.tsx";
import { PlainText } from "./plain_text.tsx";

/**
 * Values can hold messages, which hold values. The `Value` component is passed as a prop, to avoid
 * an import cycle.
 */
export interface ValueRenderer {
  Value: ComponentType<{ text: string; label: string; compact: boolean }>;
}

export function MessageBody(
  { message, Value }: { message: Message } & ValueRenderer,
): JSX.Element {
  const [raw, setRaw] = useState(false);
  const isCollapsed = useContext(Collapsed);
  return (
    <div class="message-body">
      {message.parts.some(({ type }) => type === "text") && (
        <div class="message-actions needs-script">
          <button
            type="button"
            class="value-action"
            aria-pressed={raw}
            title="Show the text without formatting"
            onClick={() => setRaw(!raw)}
          >
            Raw
          </button>
          <CopyAction label="Copy message" text={() => messageText(message)} />
        </div>
      )}
      {message.parts.map((part, key) => (
        <WholePart key={key} part={part} raw={raw || isCollapsed} Value={Value} />
      ))}
    </div>
  );
}

function WholePart(
  { part, raw, Value }: { part: Part; raw: boolean } & ValueRenderer,
): JSX.Element {
  switch (part.type) {
    case "text":
      return <Prose text={part.text} raw={raw} Value={Value} />;
    case "reasoning":
      return (
        <details class="message-reasoning">
          <summary>
            <Icon name="right" />Reasoning
          </summary>
          <Prose text={part.text} raw={raw} Value={Value} />
        </details>
      );
    case "tool_call":
    case "tool_result": {
      const isCall = part.type === "tool_call";
      const label = `${isCall ? "arguments" : "result"} of ${part.name ?? "the tool"}`;
      return (
        <div class="message-tool">
          <p>
            {isCall ? "Calls" : part.failed ? "Error from" : "Result of"}{" "}
            <code>{part.name ?? "a tool"}</code> <span class="truncate">{part.id}</span>
          </p>
          <Value text={isCall ? part.arguments : part.result} label={label} compact />
        </div>
      );
    }
    default: {
      const label = part.name ?? (part.type === "image" ? "Image" : "File");
      return (
        <div>
          <Media url={part.url ?? ""} label={label} />
        </div>
      );
    }
  }
}

function Prose({ text, raw, Value }: { text: string; raw: boolean } & ValueRenderer): JSX.Element {
  if (raw) return <PlainText text={withoutImages(text)} />;
  // A structured answer reads better as a tree.
  const isJson = /^\s*(\{\s*"|\[\s*[{"])/.test(text) && /[\]}]$/.test(text.trimEnd());
  if (isJson) return <Value text={text} label="message" compact />;
  return (
    <>
      {splitAtImages(text).map((piece, index) =>
        index % 2
          ? (
            <div key={index}>
              <Media url={piece} label="Image" />
            </div>
          )
          : piece.trim() && <Markdown key={index} text={piece} />
      )}
    </>
  );
}
