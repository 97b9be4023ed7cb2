import type { ValueReader } from "../span/value_reader.ts";
import { toMillis } from "../text/format.ts";
import { isRecord, stringifyJson } from "../text/json.ts";
import type { Call } from "./calls.ts";
import { type Content, contentOf, GIVEN } from "./content.ts";

/** What stands in a compared value for an id, and for a reading of the clock. */
const SOME_ID = "‹id›";
const SOME_TIME = "‹time›";

const ID = String.raw`(?<![a-z\d])(?:${
  [
    String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`,
    String.raw`(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{16,64}`,
    String.raw`0[1-7](?=\d*[a-z])[\da-hjkmnp-tv-z]{24}`,
    String
      .raw`(?:call|toolu|msg|chatcmpl|resp|req|run|thread|fc|rs)[-_](?=[a-z]*\d|[a-z]{20})[a-z\d]{8,}`,
    String.raw`(?<=[a-z]_)(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{8,15}`,
    String.raw`(?<=(?:call|run|request|trace|span)_?id["']?[=:] ?["']?)[\w-]+`,
    String.raw`0x[\da-f]{6,16}(?=>)`,
  ].join("|")
})(?![a-z\d])`;
const TIME = String.raw`(?<!\d)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(:\d\d(?:[.,]\d+)?)?` +
  String.raw`(Z| UTC|[+-]\d\d:?\d\d)?)?(?!\d)`;
const IDS = new RegExp(ID, "gi");
const IDS_AND_TIMES = new RegExp(`(${ID})|${TIME}`, "gi");

/** The day before a time, as HTTP, JavaScript, logs and people write it. */
const DAY = String.raw`(?:(?:mon|tue|wed|thu|fri|sat|sun),? )?(?:${
  [
    String.raw`\d\d?[ /][a-z]{3}[ /]\d{4}`,
    String.raw`[a-z]{3,9} \d\d?,? \d{4}`,
    String.raw`\d{1,4}[./]\d\d?[./]\d{1,4}`,
  ].join("|")
})(?:,? (?:at )?|:)`;
/** Other forms of a time. Much else looks like them, so they count only when they tell the clock. */
const TIME_OF_DAY = new RegExp(
  String.raw`\b(?:${DAY})?(\d\d?):(\d\d):(\d\d)(?:[.,]\d+)?(?:\s[ap]m\b)?(?![\d:])`,
  "gi",
);
const COMPACT_TIME = /(?<!\d)\d{8}[T_-](\d\d)(\d\d)(\d\d)(?!\d)/g;
const SINCE_EPOCH = /(?<![\d.])\d{10}(?:\d{3}){0,3}(?:\.\d+)?(?!\d)/g;

/** Keys whose values label one request, wherever they stand. */
const LABEL = /^(?:(?:tool_?call|tool_?use|trace|span|correlation)_?id|idempotency_?key|nonce)$/i;
/** More of those. In a tool's arguments they may name what the tool is to work on. */
const BOOKKEEPING_ID =
  /^(?:(?:call|run|thread|session|conversation|request|response|message|checkpoint)_?id|system_?fingerprint)$/i;
const BOOKKEEPING_TIME =
  /^(?:timestamp|ts|(?:created|updated|started|ended|finished|generated|fetched)_?at|(?:elapsed|latency|duration|took)_?ms|elapsed|latency)$/i;

const CLOCK_SLACK_MS = 60_000;
/** A clock that counts from zero would make every small number look like a time. */
const PLAUSIBLE_MS = Date.UTC(2001, 0);
/** Time zones lie this far apart. */
const ZONE_STEP_MS = 1_800_000;
const DAY_MS = 86_400_000;
const MS_PER_UNIT = [1e3, 1, 1e-3, 1e-6];

/**
 * Tells the ids and times that differ between any two runs from those that mean something. An id
 * means something when a run was given it, or chose it for a tool, or when both runs know it. A time
 * does when it is no reading of the clock, such as an appointment.
 */
export class Noise {
  readonly #meaningful = new Set<string>();
  readonly #clocks: { from: number; to: number; day: string }[] = [];

  static async learn(a: readonly Call[], b: readonly Call[], reader: ValueReader): Promise<Noise> {
    const noise = new Noise();
    const [inA, inB] = [await noise.#learn(a, reader), await noise.#learn(b, reader)];
    for (const id of inA) if (inB.has(id)) noise.#meaningful.add(id);
    return noise;
  }

  /** A text, number or boolean under a key, or what stands for it when it is noise. */
  mask(value: unknown, key: string, inArguments: boolean): unknown {
    if (value === null || typeof value === "boolean") return value;
    if (LABEL.test(key)) return SOME_ID;
    if (!inArguments && BOOKKEEPING_ID.test(key)) return SOME_ID;
    if (!inArguments && BOOKKEEPING_TIME.test(key)) return SOME_TIME;
    if (typeof value !== "string") return this.#isEpochNow(Number(value)) ? SOME_TIME : value;
    if (value.startsWith("data:")) return value;
    return this.#maskText(value, inArguments);
  }

  #maskText(text: string, inArguments: boolean): string {
    const maskClock = (found: string, hours: string, minutes: string, seconds: string): string =>
      this.#isTimeOfDayNow(Number(hours), Number(minutes), Number(seconds)) ? SOME_TIME : found;
    const masked = text
      .replace(IDS_AND_TIMES, (found, id?: string, seconds?: string, zone?: string) => {
        if (id) return this.#meaningful.has(id) ? found : SOME_ID;
        return this.#isReading(found, seconds ?? "", zone, inArguments) ? SOME_TIME : found;
      })
      .replace(SINCE_EPOCH, (found) => this.#isEpochNow(Number(found)) ? SOME_TIME : found)
      .replace(COMPACT_TIME, maskClock);
    // The pattern tries a date at every word, and few texts have a time.
    return /:\d\d:\d\d/.test(masked) ? masked.replace(TIME_OF_DAY, maskClock) : masked;
  }

  #isEpochNow(count: number): boolean {
    return MS_PER_UNIT.some((ms) => this.#isNow(count * ms));
  }

  /** In any zone, unless it is a whole minute: those are what people choose. */
  #isTimeOfDayNow(hours: number, minutes: number, seconds: number): boolean {
    const ms = ((hours * 60 + minutes) * 60 + seconds) * 1000;
    const period = seconds === 0 ? DAY_MS : ZONE_STEP_MS;
    return this.#clocks.some(({ from }) =>
      this.#isNow(ms + Math.ceil((from - ms) / period) * period)
    );
  }

  #isReading(text: string, seconds: string, zone: string | undefined, chosen: boolean): boolean {
    if (text.length === "2026-01-15".length) {
      const [a, b] = this.#clocks.map(({ day }) => day);
      return !chosen && a !== b && (text === a || text === b);
    }
    // People choose whole minutes, and no tool is asked for a fraction of a second.
    if (/[1-9]/.test(chosen ? seconds.slice(3) : seconds)) return true;
    return this.#isNow(Date.parse(zone ? text.replace(" UTC", "Z") : `${text}Z`));
  }

  #isNow(ms: number): boolean {
    return this.#clocks.some(({ from, to }) => from > PLAUSIBLE_MS && ms >= from && ms <= to);
  }

  /** Notes a run's clock and the ids that it was given, and returns all the ids that it met. */
  async #learn(calls: readonly Call[], reader: ValueReader): Promise<Set<string>> {
    const met = new Set<string>();
    if (calls.length === 0) return met;
    const start = toMillis(calls[0].span.start);
    const end = calls.reduce((last, { span }) => Math.max(last, toMillis(span.end)), start);
    const day = new Date(start).toISOString().slice(0, 10);
    this.#clocks.push({ from: start - CLOCK_SLACK_MS, to: end + CLOCK_SLACK_MS, day });

    const meet = (value: unknown, isGiven: boolean): void => {
      // A copy, because a match would keep the whole text alive.
      for (
        const id of structuredClone(stringifyJson(value).replaceAll("\\n", " ").match(IDS)) ?? []
      ) {
        if (isGiven && !met.has(id)) this.#meaningful.add(id);
        met.add(id);
      }
    };
    await reader.map(calls, (call) => {
      const { type, parent, children } = call;
      const given = type === "tool" || !parent ? contentOf(call, GIVEN[type]) : null;
      const isLeaf = type === "tool" || type === "model" || children.length === 0;
      const result = isLeaf ? contentOf(call, "result") : null;
      meet(chosenIn(given), true);
      meet(type === "model" ? chosenIn(result) : result, type === "model");
    });
    return met;
  }
}

/** What a person or a model wrote, without the ids that an SDK gave to the messages. */
function chosenIn(content: Content | null): unknown {
  if (content?.messages) {
    return content.messages.filter(({ role }) => role !== "system").flatMap(({ role, parts }) =>
      parts.map((part) =>
        part.type === "tool_call" ? part.arguments : role === "user" && "text" in part && part.text
      )
    );
  }
  if (!isRecord(content?.value)) return content?.value;
  return Object.entries(content.value).filter(([key]) => !LABEL.test(key));
}
