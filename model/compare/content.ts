import type { SpanType } from "../conventions/convention.ts";
import { NODESTEP, shortenedKeys } from "../conventions/nodestep.ts";
import { errorText, spanError } from "../conventions/open_telemetry.ts";
import {
  fieldValue,
  readSpan,
  spanInterrupts,
  spanStatus,
  type Value,
  valueAt,
} from "../reading/read_span.ts";
import { inputMessages, outputMessages } from "../reading/span_messages.ts";
import { jsonAt } from "../conventions/values.ts";
import { asRecord, parseIfJson } from "../text/json.ts";
import type { Message } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import type { Call } from "./calls.ts";

/** What two calls can differ in. */
export type Aspect =
  | "model"
  | "settings"
  | "input"
  | "state"
  | "prompt"
  | "arguments"
  | "result"
  | "error"
  | "interrupt"
  | "status";

/** What a call of each type is given. */
export const GIVEN: Record<SpanType, Aspect> = {
  run: "input",
  agent: "input",
  other: "input",
  node: "state",
  model: "prompt",
  tool: "arguments",
};

/** Parsed JSON or plain text. A conversation is also given as `messages`. */
export interface Content {
  value: unknown;
  messages?: Message[];
  shortened: boolean;
}

const SETTING = /^(?:gen_ai\.request|ai\.settings)\./;
const TOOL_LIST = /^(?:gen_ai\.tool\.definitions$|ai\.prompt\.tools$|llm\.tools\.)/;
const PARAMETERS = "llm.invocation_parameters";
/** These say how a model was reached, or are compared elsewhere. */
const NO_SETTING =
  /^(?:model(?:_name)?|messages|api_\w+|base_url|\w*headers|timeout|user|metadata|(?:runtimeC|c)ontext\..*)$/;

/** One aspect of a call, the same whichever SDK sent it, or `null` when it was not recorded. */
export function contentOf(call: Call, aspect: Aspect): Content | null {
  const { span, type } = call;
  const converses = type === "model" || type === "agent";
  switch (aspect) {
    case "model":
      return type === "model" ? whole(call.name) : null;
    case "settings":
      return type === "model" ? settingsOf(span) : null;
    case "status":
      return whole(spanStatus(span));
    case "error": {
      const error = spanError(span);
      return error && whole(errorText(error));
    }
    case "interrupt": {
      const asked = spanInterrupts(span).flatMap(({ payload }) => payload ?? []).map(parseIfJson);
      return asked.length > 0 ? whole(asked.length === 1 ? asked[0] : asked) : null;
    }
    case "result":
      if (type === "tool") return toolContent(span, "result");
      return converses && conversation(span, outputMessages(span, { parent: call.parentSpan })) ||
        parsed(fieldValue(span, "output"));
    default:
      if (aspect !== GIVEN[type]) return null;
      if (type === "tool") return toolContent(span, "arguments");
      return converses && conversation(span, inputMessages(span)) ||
        parsed(type === "node" && valueAt(span, NODESTEP.before) || fieldValue(span, "input"));
  }
}

function whole(value: unknown): Content {
  return { value, shortened: false };
}

function parsed(recorded: Value | null): Content | null {
  return recorded && { value: parseIfJson(recorded.text), shortened: recorded.shortened };
}

function conversation({ attributes }: Span, messages: Message[]): Content | null {
  const shortened = shortenedKeys(attributes).length > 0;
  return messages.length > 0 ? { value: messages, messages, shortened } : null;
}

function toolContent(span: Span, part: "arguments" | "result"): Content | null {
  const { tool, input, output } = readSpan(span);
  const text = tool![part];
  const shortened = (part === "result" ? output : input)?.shortened ?? false;
  return text === null ? null : parsed({ text, shortened });
}

/** The temperature and the like, and the tools on offer. */
function settingsOf({ attributes }: Span): Content {
  const entries = [...attributes.keys()].flatMap((key): [string, unknown][] => {
    if (key === PARAMETERS) return Object.entries(asRecord(jsonAt(attributes, key)));
    if (!SETTING.test(key) && !TOOL_LIST.test(key)) return [];
    return [[key.replace(SETTING, ""), jsonAt(attributes, key) ?? attributes.get(key)]];
  });
  return whole(Object.fromEntries(entries.filter(([name]) => !NO_SETTING.test(name))));
}
