import type { VNode } from "preact";
import { Icon } from "../icons.tsx";
import type { Part } from "../../model/messages/message_parts.ts";
import type { Message, Role } from "../../model/messages/messages.ts";

interface MessageEditorProps {
  message: Message;
  /** The message's position, counted from 1. */
  number: number;
  /** `null` removes the message. */
  onChange(message: Message | null): void;
}

const ROLES: Partial<Record<Role, string>> = {
  system: "System",
  user: "User",
  assistant: "Assistant",
};

/** The field of a part that can be edited, and what to call it. */
function fieldOf(part: Part): [field: string, label: string | null] | undefined {
  if (part.type === "text") return ["text", null];
  if (part.type === "tool_call") return ["arguments", `Calls ${part.name} with`];
  if (part.type === "tool_result") return ["result", `Result of ${part.name ?? "a tool"}`];
}

export function MessageEditor({ message, number, onChange }: MessageEditorProps): VNode {
  const { role, parts } = message;
  const name = `Message ${number}`;
  return (
    <li class="try-message">
      <div class="try-message-head">
        {parts.some((part) => "id" in part)
          ? <span class="section-title">{ROLES[role] ?? "Tool"}</span>
          : (
            <select
              class="input"
              aria-label={`Role of message ${number}`}
              value={role}
              onChange={({ currentTarget }) =>
                onChange({ ...message, role: currentTarget.value as Role })}
            >
              {Object.entries(ROLES).map(([value, title]) => (
                <option key={value} value={value}>{title}</option>
              ))}
            </select>
          )}
        <button
          type="button"
          class="button quiet square"
          aria-label={`Remove message ${number}`}
          title="Remove"
          onClick={() => onChange(null)}
        >
          <Icon name="close" />
        </button>
      </div>
      {parts.map((part, at) => {
        const [field, label] = fieldOf(part) ?? [];
        if (!field) {
          return "url" in part && <p key={at} class="faint">With its {part.type} {part.name}</p>;
        }
        return (
          <label key={at}>
            {label && <span class="faint">{label}</span>}
            <textarea
              class={label ? "input mono" : "input"}
              aria-label={label ? `${name}: ${label}` : name}
              value={Reflect.get(part, field)}
              onInput={({ currentTarget: { value } }) =>
                onChange({ ...message, parts: parts.with(at, { ...part, [field]: value }) })}
            />
          </label>
        );
      })}
    </li>
  );
}
