import type { SpanType } from "../conventions/convention.ts";
import { REQUEST_MODEL } from "../conventions/gen_ai.ts";
import { shortenedKeys } from "../conventions/nodestep.ts";
import { errorText, spanError } from "../conventions/open_telemetry.ts";
import { callName } from "../reading/call_identity.ts";
import { spanInterrupts, spanStatus } from "../reading/read_span.ts";
import { type SpanContent, spanInput, spanOutput } from "../reading/span_content.ts";
import { REPLAYED_ID } from "../conventions/rerun.ts";
import { jsonAt, textAt } from "../conventions/values.ts";
import { asRecord, asString, parseIfJson } from "../text/json.ts";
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

/** The aspect that is the input of each type of call. */
export const INPUT_ASPECT: Record<SpanType, Aspect> = {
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
  /** The sender hid part of it, such as a secret. */
  masked?: boolean;
}

/** What this project's library and OpenInference put in place of what they hide. */
export const MASK = /\[REDACTED\]|__REDACTED__/;
const SETTING = /^(?:gen_ai\.request|ai\.settings)\./;
const TOOL_LIST = /^(?:gen_ai\.tool\.definitions$|ai\.prompt\.tools$|llm\.tools\.)/;
const PARAMETERS = "llm.invocation_parameters";
/** These keys describe the connection to a model, or are compared as other aspects. */
const NOT_A_SETTING =
  /^(?:model(?:_name)?|messages|api_\w+|base_url|\w*headers|timeout|user|metadata|(?:runtimeC|c)ontext\..*)$/;

/** One aspect of a call, the same whichever SDK sent it, or `null` when it was not recorded. */
export function contentOf(
  call: Pick<Call, "span" | "type"> & Partial<Call>,
  aspect: Aspect,
): Content | null {
  const { span, type } = call;
  switch (aspect) {
    case "model":
      return type === "model" ? unshortened(modelOf(span)) : null;
    case "settings":
      return type === "model" ? settingsOf(span) : null;
    case "status":
      return unshortened(spanStatus(span));
    case "error": {
      const error = spanError(span);
      return error && unshortened(errorText(error));
    }
    case "interrupt": {
      const interrupts = spanInterrupts(span);
      const asked = interrupts.flatMap(({ payload }) => payload ?? []).map(parseIfJson);
      const shortened = interrupts.some(({ shortened }) => shortened);
      return asked.length > 0 ? { value: asked.length === 1 ? asked[0] : asked, shortened } : null;
    }
    case "result":
      return parsed(spanOutput(span, { parent: call.parentSpan }));
    default:
      return aspect === INPUT_ASPECT[type] ? parsed(spanInput(span)) : null;
  }
}

function unshortened(value: unknown): Content {
  return { value, shortened: false };
}

function parsed(content: SpanContent | null): Content | null {
  if (!content) return null;
  const { shortened } = content;
  if ("text" in content) {
    return { value: parseIfJson(content.text), shortened, masked: MASK.test(content.text) };
  }
  const { messages } = content;
  const masked = messages.some(({ parts }) =>
    parts.some((part) =>
      Object.values(part).some((text) =>
        typeof text === "string" && text.includes("REDACTED") && MASK.test(text)
      )
    )
  );
  return { value: messages, messages, shortened, masked };
}

/** The model that a call asked for, where the span tells that apart from the one that answered. */
export function requestedModel({ attributes }: Span): string | undefined {
  return textAt(attributes, REQUEST_MODEL) ??
    asString(asRecord(jsonAt(attributes, PARAMETERS)).model);
}

function modelOf(span: Span): string {
  const name = callName(span, "model");
  const requested = requestedModel(span) ?? name;
  return requested === name ? name : `${name} (asked for as ${requested})`;
}

/** The temperature and the like, and the tools on offer. */
function settingsOf({ attributes }: Span): Content {
  const entries = [...attributes.keys()].flatMap((key): [string, unknown][] => {
    if (key === PARAMETERS) return Object.entries(asRecord(jsonAt(attributes, key)));
    if (!SETTING.test(key) && !TOOL_LIST.test(key)) return [];
    return [[key.replace(SETTING, ""), jsonAt(attributes, key) ?? attributes.get(key)]];
  });
  const value = Object.fromEntries(entries.filter(([name]) => !NOT_A_SETTING.test(name)));
  // A rerun marks the ids of recorded responses, and a request may continue one of them.
  if (typeof value.previous_response_id === "string") {
    value.previous_response_id = value.previous_response_id.replace(REPLAYED_ID, "");
  }
  return {
    value,
    shortened: shortenedKeys(attributes).some((key) =>
      key === PARAMETERS || SETTING.test(key) || TOOL_LIST.test(key)
    ),
  };
}
