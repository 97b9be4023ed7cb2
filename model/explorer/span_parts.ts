import { type Call, callersOf } from "../compare/calls.ts";
import { type Content, contentOf, INPUT_ASPECT } from "../compare/content.ts";
import { aspectName } from "../compare/wording.ts";
import { cut } from "../text/compact.ts";
import { evaluationResults, verdictText } from "../conventions/gen_ai_events.ts";
import { errorText, type SpanError } from "../conventions/open_telemetry.ts";
import { isOtherLog } from "../reading/logs.ts";
import { readSpan } from "../reading/read_span.ts";
import { clip, spacedJson } from "../text/format.ts";
import { stringifyJson } from "../text/json.ts";
import type { Part as MessagePart } from "../messages/message_parts.ts";
import { type Message, withSpeaker } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { jsonAttributes } from "../reading/span_view.ts";
import { abridge, innermostFrames } from "./abridge.ts";
import { logTexts } from "./log_lines.ts";
import type { Arguments, Listed } from "./questions.ts";
import type { CallLine, CallPage, ExploredTrace } from "./trace_view.ts";

const PREVIEW = 1_000;
const PAGE_CHARACTERS = 12_000;
const NEAREST_CALLERS = 8;

/** A stretch of one of a span's values, or an abridged form of it. */
export interface Part {
  name: string;
  text: string;
  /** Where the text starts in the whole value, and how long that is. */
  offset: number;
  length: number;
  /** The offset to read on from, or `null` when nothing is left out. */
  more: number | null;
  /** The sender did not record all of it. */
  shortened: boolean;
}

export interface SpanView extends CallPage {
  kind: "span";
  trace: Listed;
  span: CallLine;
  /** The nearest calls above it, the outermost first. */
  within: CallLine[];
  parts: Part[];
  /** The parts that are given only when asked for by name. */
  otherParts: string[];
}

interface Texts {
  text: string;
  abridged?: string;
  shortened?: boolean;
}

/** A part whose text is made only if it is shown. */
interface Source {
  name: string;
  read(): Texts;
}

/** @throws {RangeError} when the span has no such part. */
export async function spanView(
  explored: ExploredTrace,
  call: Call,
  args: Arguments,
): Promise<SpanView> {
  const parts = await explored.reader.read(() => partsOf(call, args));
  const { calls } = explored;
  const from = calls.indexOf(call) + 1;
  const to = calls.findIndex(({ depth }, index) => index >= from && depth <= call.depth);
  return {
    kind: "span",
    trace: explored.trace,
    span: await explored.line(call),
    within: await nearestCallers(explored, call),
    ...parts,
    ...await explored.page(args.part ? [] : calls.slice(from, to < 0 ? undefined : to), {
      ...args,
      limit: args.limit ?? 20,
    }),
  };
}

export function nearestCallers(explored: ExploredTrace, call: Call): Promise<CallLine[]> {
  return explored.lines(callersOf(call).slice(-NEAREST_CALLERS));
}

function partsOf(call: Call, args: Arguments): Pick<SpanView, "parts" | "otherParts"> {
  const content = sourcesOf(call);
  const raw = rawSources(call.span);
  const added = addedSources(call.span);
  const sources = [...content, ...added, ...raw];
  const shown = args.part
    ? [findPart(sources, args.part, call)]
    : [...content.length > 0 ? content : raw, ...added];
  return {
    parts: shown.map(({ name, read }) => {
      const texts = { name, ...read() };
      return args.part || args.full ? page(texts, args) : preview(texts);
    }),
    otherParts: sources.filter((source) => !shown.includes(source)).map(({ name }) => name),
  };
}

/** The evaluation results and the logs of a span. */
function addedSources(span: Span): Source[] {
  const verdicts = evaluationResults(span).map((result) =>
    `${result.name}: ${verdictText(result)}`
  );
  return [
    ...verdicts.length > 0
      ? [{ name: "evaluations", read: () => ({ text: verdicts.join("\n") }) }]
      : [],
    ...span.events.some(isOtherLog) ? [{ name: "logs", read: () => logTexts(span) }] : [],
  ];
}

function rawSources(span: Span): Source[] {
  const { attributes } = span;
  const events = span.events.filter((event) => !isOtherLog(event));
  const raw = (name: string, value: () => unknown): Source => ({
    name,
    read: () => ({ text: jsonText(value()) }),
  });
  const eventList = (): unknown =>
    events.map(({ name, attributes }) => ({ name, ...jsonAttributes(attributes) }));
  return [
    raw("attributes", () => jsonAttributes(attributes)),
    ...events.length > 0 ? [raw("events", eventList)] : [],
  ];
}

function findPart(sources: readonly Source[], name: string, { type }: Call): Source {
  const wanted = name === "result" ? aspectName("result", type) : name;
  const source = sources.find((source) => source.name === wanted);
  if (source) return source;
  const names = sources.map((source) => source.name).join(", ");
  throw new RangeError(`This span has no part "${clip(name)}". It has: ${names}.`);
}

function sourcesOf(call: Call): Source[] {
  const { error, interrupts, tool } = readSpan(call.span);
  const values = tool?.execution
    ? Object.entries(tool.execution).flatMap(([name, text]) =>
      text ? { name, read: () => ({ text }) } : []
    )
    : [INPUT_ASPECT[call.type], "result" as const].flatMap((aspect) => {
      const content = contentOf(call, aspect);
      return content ? { name: aspectName(aspect, call.type), read: () => textsOf(content) } : [];
    });
  const asked = interrupts.flatMap(({ payload }) => payload ?? []).join("\n");
  return [
    ...error ? [errorSource(error)] : [],
    ...asked
      ? [{
        name: "interrupt",
        read: () => ({ text: asked, shortened: interrupts.some(({ shortened }) => shortened) }),
      }]
      : [],
    ...values,
  ];
}

function errorSource(error: SpanError): Source {
  const text = (stack: string | null): string => [errorText(error), stack ?? []].flat().join("\n");
  return {
    name: "error",
    read: () => ({ text: text(error.stack), abridged: text(innermostFrames(error)) }),
  };
}

function textsOf(content: Content): Texts {
  const { messages, value, shortened } = content;
  const text = messages?.map(messageInFull).join("\n") ??
    (typeof value === "string" ? value : jsonText(value));
  return { text, shortened, abridged: abridge(content) };
}

function messageInFull(message: Message): string {
  return withSpeaker(message, message.parts.map(partInFull).join("\n").replaceAll("\n", "\n  "));
}

function partInFull(part: MessagePart): string {
  if (part.type === "tool_call") return `${part.name}(${part.arguments})`;
  if (part.type === "tool_result") return `${part.name ?? "a tool"} → ${part.result}`;
  if ("url" in part) return `[${part.type} ${clip(part.name ?? part.url ?? "")}]`;
  return part.type === "reasoning" ? `(reasoning) ${part.text}` : part.text;
}

function jsonText(value: unknown): string {
  const text = stringifyJson(value, 2);
  return text.length < 200 ? spacedJson(value) : text;
}

function preview(
  { name, text, abridged = text, shortened = false }: Texts & { name: string },
): Part {
  // Indented JSON is mostly white space, so it is abridged sooner than prose.
  const shown = text.length <= (text.startsWith("{\n") ? PREVIEW / 4 : PREVIEW)
    ? text
    : cut(abridged, 2 * PREVIEW);
  const more = shown === text ? null : 0;
  return { name, text: shown, offset: 0, length: text.length, more, shortened };
}

function page({ name, text, shortened = false }: Texts & { name: string }, args: Arguments): Part {
  const offset = args.part ? args.offset ?? 0 : 0;
  if (offset > text.length) throw new RangeError(`The ${name} ends at offset ${text.length}.`);
  let end = args.full ? text.length : offset + PAGE_CHARACTERS;
  // A page ends between characters, not between the halves of one.
  if (text.codePointAt(end - 1)! > 0xffff) end--;
  const more = end < text.length ? end : null;
  return { name, text: text.slice(offset, end), offset, length: text.length, more, shortened };
}
