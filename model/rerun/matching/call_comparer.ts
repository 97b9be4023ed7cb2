// Compares calls, and allows for what differs between any two runs of the same code: ids and times.
import { Clock, DAY_MS, isDayAlone, SLACK_MS } from "../../compare/clock.ts";
import { MASK } from "../../compare/content.ts";
import { Noise, SIGNS, type Token } from "../../compare/noise.ts";
import { type Allowances, reconcile } from "../../compare/reconcile.ts";
import { stringifyJson } from "../../text/json.ts";
import type { CallRequest } from "../recording/call_request.ts";
import { type FormPair, formPairs } from "./forms.ts";
import { hideLike } from "./masks.ts";
import type { Recording } from "../recording/recording.ts";

/** How a new call compares with a recorded one. */
export interface CallComparison {
  /**
   * The aspects that differ. Allowed differences in ids, times and masks are removed from both
   * sides.
   */
  differences: FormPair[];
  /** How many ids and times differ, and were not counted. */
  ignored: number;
  /** The new ids that would stand for recorded ones, by the recorded id. */
  ids: Map<string, string>;
}

const WHOLE_MASK = new RegExp(`^(?:${MASK.source})$`);
const SIGN = new RegExp(Object.values(SIGNS).join("|"));

/**
 * Compares new calls with recorded ones, and keeps track of which new id stands for which recorded
 * id.
 */
export class CallComparer {
  readonly #startMs = Date.now();
  /** The id that this run made in place of each that the recorded run made. */
  readonly #ids = new Map<string, string>();
  /**
   * The values that this run has received from the recording. An id in them was not made by its
   * code.
   */
  readonly #given: string[] = [];

  /** `mask` hides secrets as the library does. */
  constructor(readonly recording: Recording, readonly mask: (text: string) => string) {}

  compare(recorded: CallRequest, asked: CallRequest): CallComparison {
    const zone = -new Date().getTimezoneOffset() * 60_000;
    const clock = new Clock(Math.min(this.#startMs, Date.now()), Date.now(), [0, zone]);
    const noises = [this.recording.noise, new Noise(clock)];
    const comparison: CallComparison = { differences: [], ignored: 0, ids: new Map() };
    const allowances: Allowances = {
      standsFor: (a, b) =>
        a.kind === b.kind &&
        (a.kind === "id" ? this.#isNewId(a, b, comparison.ids) : this.#isNewTime(a, b, clock)),
      maskedLike: (a, b) => this.#maskedLike(a, b),
    };
    // The arguments of a tool call with an id were chosen by a model, and those of any other by the
    // code.
    const place = asked.kind !== "tool" ? "other" : asked.callId ? "arguments" : "data";
    for (const { aspect, a, b } of formPairs(recorded, asked)) {
      const { value, ignored } = reconcile(a, b, noises, place, allowances);
      comparison.ignored += ignored.length;
      if (value !== a) comparison.differences.push({ aspect, a, b: value });
    }
    return comparison;
  }

  /** Remembers the ids of a match, so that later calls must use the same ones. */
  accept({ ids }: CallComparison): void {
    for (const [recorded, made] of ids) this.#ids.set(recorded, made);
  }

  /** Prepares a recorded value for this run, by replacing the recorded ids with the run's own. */
  prepareResult<T>(value: T): T {
    const own = this.#ids.size > 0 ? this.#withOwnIds(value) as T : value;
    this.noteGiven(own);
    return own;
  }

  noteGiven(value: unknown): void {
    this.#given.push(stringifyJson(value));
  }

  #withOwnIds(value: unknown): unknown {
    if (typeof value === "string") {
      return [...this.#ids].reduce(
        (text, [recorded, made]) => text.replaceAll(recorded, made),
        value,
      );
    }
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.#withOwnIds(item));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, this.#withOwnIds(item)]),
    );
  }

  /** Each recorded id has one counterpart, so that two ids which changed places are a difference. */
  #isNewId(
    { text: recorded }: Token,
    { text: made }: Token,
    pending: Map<string, string>,
  ): boolean {
    const known = this.#ids.get(recorded) ?? pending.get(recorded);
    if (known) return known === made;
    if ([...this.#ids.values(), ...pending.values()].includes(made)) return false;
    if (this.#given.some((text) => text.includes(recorded) || text.includes(made))) return false;
    pending.set(recorded, made);
    return true;
  }

  /**
   * Whether two times are each the time of their own run, or are equally far from it, like "a week
   * ago".
   */
  #isNewTime({ text: recorded }: Token, { text: read }: Token, now: Clock): boolean {
    const { clocks } = this.recording;
    if (now.reads(read) && clocks.some((clock) => clock.reads(recorded))) return true;
    const shift = millisOf(read) - millisOf(recorded);
    return clocks.some((then) => {
      if (!isDayAlone(read)) {
        return shift >= now.startMs - then.endMs - SLACK_MS &&
          shift <= now.endMs - then.startMs + SLACK_MS;
      }
      const day = (ms: number, zone: number): number => Math.floor((ms + zone) / DAY_MS);
      return now.zonesMs.some((zone) =>
        Math.round(shift / DAY_MS) === day(now.endMs, zone) - day(then.startMs, zone)
      );
    });
  }

  #maskedLike(recorded: unknown, value: unknown): unknown {
    if (typeof recorded !== "string" || !recorded.includes("REDACTED")) return value;
    if (WHOLE_MASK.test(recorded)) return recorded;
    if (typeof value !== "string") return value;
    if (this.mask(value) === recorded) return recorded;
    const { noise } = this.recording;
    return hideLike(
      recorded,
      value,
      (stretch) => noise.read(stretch, "", "other").rest.split(SIGN),
    );
  }
}

/** Parses a time to milliseconds since the epoch. A time of day without a date gives `NaN`. */
function millisOf(time: string): number {
  if (!/^\d{10,}(?:\.\d+)?$/.test(time)) {
    return Date.parse(time.replace(/(?<=\d)(?:st|nd|rd|th)| at/g, ""));
  }
  const digits = time.split(".")[0].length;
  return Number(time) * 10 ** (13 - digits);
}
