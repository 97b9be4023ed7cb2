import { cut } from "../text/compact.ts";
import type { SpanError } from "../conventions/open_telemetry.ts";
import { withoutImages } from "../text/embedded_images.ts";
import { clip, spacedJson } from "../text/format.ts";
import { isRecord } from "../text/json.ts";
import { withoutMarks } from "../text/markdown_marks.ts";
import type { Content } from "../compare/content.ts";
import {
  formatToolCall,
  type Message,
  messageText,
  readMessages,
  withSpeaker,
} from "../messages/messages.ts";

const LINE = 300;
const STACK_LINES = 8;
const IN_PACKAGE = /[\\/](?:node_modules|deno[\\/]npm)[\\/]|[ (](?:node|ext):/;

/**
 * A value on one line. For a conversation, or a state that has one, it gives only the last message.
 */
export function oneLine({ value, messages }: Content, limit: number): string {
  const last = (messages ?? (isRecord(value) ? readMessages(value.messages) : null))?.at(-1);
  if (!last) {
    return clip(withoutImages(typeof value === "string" ? value : spacedJson(value)), limit);
  }
  const line = withoutImages(messageLine(last)).slice(0, 20 * limit);
  return clip(last.parts.every(({ type }) => type === "text") ? withoutMarks(line) : line, limit);
}

/** A value on a few lines: one for each field, and one for each of the latest messages. */
export function abridge({ value, messages, shortened }: Content): string {
  if (messages?.length === 1) return `${messages[0].role}: ${messageLine(messages[0])}`;
  if (messages) return latestMessages(messages, 4, shortened).join("\n");
  if (!isRecord(value)) return typeof value === "string" ? value : spacedJson(value);
  const fields = Object.entries(value);
  return fields.map(([key, field]) => {
    const conversation = readMessages(field);
    return conversation
      ? [`${clip(key)}:`, ...latestMessages(conversation, 2, shortened)].join("\n  ")
      : `${clip(key)}: ${cut(spacedJson(field), Math.max(100, 4 * LINE / fields.length | 0))}`;
  }).join("\n");
}

/** The first message, which sets the task, and the last few. */
function latestMessages(messages: readonly Message[], count: number, shortened: boolean): string[] {
  const skipped = Math.max(0, messages.length - 1 - count);
  const lines = messages.toSpliced(1, skipped).map((message) =>
    withSpeaker(message, clip(messageLine(message), LINE))
  );
  return skipped > 0
    ? lines.toSpliced(1, 0, `(${shortened ? "at least " : ""}${skipped} more)`)
    : lines;
}

/** What a message says and does, without its reasoning. */
function messageLine(message: Message): string {
  const acts = message.parts.flatMap((part) => {
    if (part.type === "tool_call") return formatToolCall(part);
    if (part.type === "tool_result") return (part.name ? `${part.name} → ` : "") + part.result;
    return "url" in part ? `[${part.type}]` : [];
  });
  return [messageText(message), ...acts].filter(Boolean).join(" ");
}

/**
 * The stack frames to show for an error. If it wraps other errors, this names the deepest, and
 * prefers its frames.
 */
export function innermostFrames({ stack }: SpanError): string | null {
  const [own, ...causes] = (stack ?? "").split(/^(?=Caused by: )/m);
  const deepest = causes.at(-1);
  if (deepest === undefined) return framesOf(own);
  const frames = framesOf(deepest) ?? framesOf(own);
  return [cut(deepest.split("\n")[0], LINE), frames ?? []].flat().join("\n");
}

/**
 * The frames nearest to the fault, which Python prints last and JavaScript first. In JavaScript
 * they end where the program's own code was called by a package.
 */
function framesOf(stack: string): string | null {
  const frames = stack.split("\n").filter((line) => /^\s+\S/.test(line));
  const isPython = stack.includes("Traceback (most recent call last)");
  const own = frames.findIndex((line) => !IN_PACKAGE.test(line) && line.includes("/"));
  const caller = own < 0 ? -1 : frames.findIndex((line, at) => at > own && IN_PACKAGE.test(line));
  const nearest = isPython
    ? frames.slice(-STACK_LINES)
    : frames.slice(0, caller < 0 ? STACK_LINES : Math.min(caller, STACK_LINES));
  return nearest.map((line) => cut(line, 200)).join("\n") || null;
}
