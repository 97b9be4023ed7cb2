import type { SpanType } from "../conventions/convention.ts";
import { errorText, spanError } from "../conventions/open_telemetry.ts";
import { spanInterrupts, spanStatus } from "../reading/read_span.ts";
import { type SpanContent, spanInput, spanOutput } from "../reading/span_content.ts";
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
      return parsed(spanOutput(span, { parent: call.parentSpan }));
    default:
      return aspect === GIVEN[type] ? parsed(spanInput(span)) : null;
  }
}

function whole(value: unknown): Content {
  return { value, shortened: false };
}

function parsed(content: SpanContent | null): Content | null {
  if (!content) return null;
  if ("messages" in content) return { ...content, value: content.messages };
  return { value: parseIfJson(content.text), shortened: content.shortened };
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
