import type { SpanType } from "../conventions/convention.ts";
import { NODESTEP } from "../conventions/nodestep.ts";
import { textAt } from "../conventions/values.ts";
import { fieldText } from "../reading/fields.ts";
import type { ValueReader } from "../span/value_reader.ts";
import { isRecord, stringifyJson } from "../text/json.ts";
import type { Call } from "./calls.ts";
import { Clock, isDayAlone, MAY_HAVE_WRITTEN_TIME, TIMESTAMP, WRITTEN_TIME } from "./clock.ts";
import { type Aspect, contentOf } from "./content.ts";
import { digest } from "./digest.ts";
import { UUID } from "../text/uuid.ts";

/**
 * Where a value stands. A model chose what is in `arguments`, and `data` comes from a user or a
 * tool. Anywhere else an SDK may have put its own bookkeeping.
 */
export type Place = "arguments" | "data" | "other";

export function placeOfAspect(aspect: Aspect, type: SpanType): Place {
  return aspect === "arguments" ? "arguments" : type === "tool" ? "data" : "other";
}

/**
 * An id or a time in a text. Two tokens with the same `noise` do not count as a difference. With
 * `null`, a token always counts.
 */
export interface Token {
  kind: "id" | "time";
  text: string;
  noise: string | null;
}

/** A value taken apart into its ids and times, and the text around them. */
export interface Tokens {
  rest: string;
  tokens: Token[];
}

/** The placeholders that replace the tokens in the rest of a text. */
export const SIGNS = { id: "‹id›", time: "‹time›" };

const ULID = String.raw`0[1-7](?=\d*[a-z])[\da-hjkmnp-tv-z]{24}`;
const ULID_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz";
const CALL_PREFIX = "call|toolu|chatcmpl|resp|req|fc|rs|cell";
const CONVERSATION_PREFIX = "msg|run|thread";
/**
 * Matches ids that look generated. The first group matches those with a prefix or key that says
 * what they identify.
 */
const ID = new RegExp(
  String.raw`(?<![a-z\d])(?:(${
    [
      String
        .raw`(?:${CALL_PREFIX}|${CONVERSATION_PREFIX})[-_](?:${UUID}|(?=[a-z]*\d|[a-z]{20})[a-z\d]{8,})`,
      String.raw`(?<=(?:call|run|request|trace|span)_?id["']?[=:] ?["']?)[\w-]+`,
      String.raw`0x[\da-f]{6,16}(?=>)`,
    ].join("|")
  })|${
    [
      UUID,
      String.raw`(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{16,64}`,
      ULID,
      String.raw`(?<=[a-z]_)(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8,15}`,
    ].join("|")
  })(?![a-z\d])`,
  "gi",
);
/** A tool may look up a message or a thread, and then its id is data. */
const CONVERSATION_ID = new RegExp(`^(?:${CONVERSATION_PREFIX})[-_]`, "i");

/**
 * Keys whose values differ for every request. The first kind is ignored everywhere, and each later
 * kind in fewer places.
 */
const LABEL_KEY = /^(?:(?:tool_?call|tool_?use|correlation)_?id|idempotency_?key|nonce)$/i;
const REQUEST_KEY = /^(?:(?:call|run|request|response|trace|span)_?id|system_?fingerprint)$/i;
const CONVERSATION_KEY = /^(?:thread|session|conversation|message|checkpoint)_?id$/i;
const ELAPSED_KEY = /^(?:(?:elapsed|latency|duration|took)_?ms|elapsed|latency)$/i;

/** The first word in the name of a tool that makes something. */
const CREATING_VERB =
  /^(?:create|open|new|make|add|insert|start|generate|submit|upload|send|post)$/;
const SHORTEST_ID = 8;

/**
 * Recognises the ids and times of a run that would differ in any other run: the current time, and
 * ids that the run is known to have created. Any other id or time may be meaningful.
 */
export class Noise {
  /** The ids that the run made, each with a name that its counterpart in another run shares. */
  readonly #made = new Map<string, string>();

  constructor(private readonly clock: Clock) {}

  static async learn(calls: readonly Call[], reader: ValueReader): Promise<Noise> {
    const noise = new Noise(Clock.of(calls));
    await reader.map(calls, (call) => {
      const { span } = call;
      const own = [
        span.traceId,
        fieldText(span, "toolCallId"),
        textAt(span.attributes, NODESTEP.runId),
      ];
      const made = idsCreatedBy(call);
      for (const id of own) if (id && id.length >= SHORTEST_ID) noise.#made.set(id, "id");
      for (const [id, name] of made) if (!noise.#made.has(id)) noise.#made.set(id, name);
    });
    return noise;
  }

  /** Reads a text or a number that stands under a key. */
  read(value: string | number | bigint, key: string, place: Place): Tokens {
    const text = String(value);
    const whole = this.#labelOf(text, key, place);
    if (whole) {
      return { rest: "", tokens: [{ kind: whole === "time" ? whole : "id", text, noise: whole }] };
    }
    const tokens: Token[] = [];
    if (text.startsWith("data:")) return { rest: text, tokens };
    const id = (text: string, labelled?: string): string => {
      tokens.push({ kind: "id", text, noise: this.#idNoise(text, !!labelled, place) });
      return SIGNS.id;
    };
    const time = (text: string): string => {
      // A model that names today's date has chosen it.
      const isNow = !(place === "arguments" && isDayAlone(text)) && this.clock.reads(text);
      tokens.push({ kind: "time", text, noise: isNow ? "time" : null });
      return SIGNS.time;
    };
    const rest = text.replace(ID, id).replace(TIMESTAMP, time);
    return {
      rest: MAY_HAVE_WRITTEN_TIME.test(rest) ? rest.replace(WRITTEN_TIME, time) : rest,
      tokens,
    };
  }

  #labelOf(text: string, key: string, place: Place): string | undefined {
    if (LABEL_KEY.test(key)) return "id";
    if (place !== "arguments") {
      if (REQUEST_KEY.test(key) || (place === "other" && CONVERSATION_KEY.test(key))) return "id";
      if (ELAPSED_KEY.test(key) && Number(text) <= this.clock.lengthMs) return "time";
    }
    return text.length <= 100 ? this.#made.get(text) : undefined;
  }

  #idNoise(id: string, isLabelled: boolean, place: Place): string | null {
    const isBookkeeping = isLabelled &&
      (place === "other" || (place === "data" && !CONVERSATION_ID.test(id)));
    return this.#made.get(id) ?? (isBookkeeping || this.clock.isNow(timeIn(id)) ? "id" : null);
  }
}

/** When an id was made, for the kinds that begin with that: a ULID, or a UUID of version 7. */
function timeIn(id: string): number {
  if (/^\w{8}-\w{4}-7/.test(id)) return parseInt(id.slice(0, 8) + id.slice(9, 13), 16);
  if (id.length !== 26) return NaN;
  return [...id.slice(0, 10).toLowerCase()].reduce(
    (ms, digit) => 32 * ms + ULID_DIGITS.indexOf(digit),
    0,
  );
}

/** The id of what a tool or step such as `create_ticket` made, but not those that it looked up. */
function idsCreatedBy(call: Call): [id: string, name: string][] {
  const [verb, ...nouns] = wordsOf(call.name);
  if (!CREATING_VERB.test(verb) || (call.type !== "tool" && call.type !== "node")) return [];
  const value = contentOf(call, "result")?.value;
  const given = stringifyJson(contentOf(call, call.type === "tool" ? "arguments" : "state")?.value);
  const fields = (isRecord(value) ? Object.entries(value) : [["result", value] as const])
    .flatMap(([key, text]) => {
      const found = typeof text === "string" && !REQUEST_KEY.test(key)
        ? [...text.matchAll(ID)]
        : [];
      const ids = found.flatMap(([id, labelled]) => labelled || given.includes(id) ? [] : id);
      return ids.length === 1 ? { key, id: ids[0] } : [];
    });
  const namesIt = (key: string): boolean =>
    wordsOf(key).every((word) => ["id", "uuid", "result", ...nouns].includes(word));
  const maker = call.type === "tool"
    ? digest(call.name + given.replace(ID, "").replace(TIMESTAMP, ""))
    : call.name;
  // A name such as `open` does not say what it makes, so a lone id is taken for that.
  const made = nouns.length === 0 && fields.length === 1
    ? fields
    : fields.filter(({ key }) => namesIt(key));
  // A match would keep its whole text in memory, so the id is copied.
  return made.map(({ key, id }) => [structuredClone(id), `${maker} ${key}`]);
}

function wordsOf(name: string): string[] {
  return name.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase().match(/[a-z]+/g) ?? [""];
}
