// What differs between any two runs of the same code, and so is no divergence.
import { Clock, DAY_MS, isDayAlone, SLACK_MS } from "../compare/clock.ts";
import { MASK } from "../compare/content.ts";
import { Noise, SIGNS, type Token } from "../compare/noise.ts";
import { type Allowances, reconcile } from "../compare/reconcile.ts";
import { stringifyJson } from "../text/json.ts";
import type { Ask } from "./ask.ts";
import { type FormPair, formPairs } from "./forms.ts";
import { hideLike } from "./masks.ts";
import type { Recording } from "./recording.ts";

/** How a new call compares with a recorded one. */
export interface Likeness {
  /** The aspects that differ, each with the recording's ids, times and masks in both forms. */
  differences: FormPair[];
  /** How many ids and times differ, and were not counted. */
  ignored: number;
  /** The new ids that would stand for recorded ones, by the recorded id. */
  ids: Map<string, string>;
}

const WHOLE_MASK = new RegExp(`^(?:${MASK.source})$`);
const SIGN = new RegExp(Object.values(SIGNS).join("|"));

/** Compare's rules for noise, and what more is known when one of the two runs is fed by the other. */
export class Sameness {
  readonly #startMs = Date.now();
  /** The id that this run made in place of each that the recorded run made. */
  readonly #ids = new Map<string, string>();
  /** What this run has been given from the recording. An id in there was not made by its code. */
  readonly #given: string[] = [];

  /** `mask` hides secrets as the library does. */
  constructor(readonly recording: Recording, readonly mask: (text: string) => string) {}

  compare(recorded: Ask, asked: Ask): Likeness {
    const zone = -new Date().getTimezoneOffset() * 60_000;
    const clock = new Clock(Math.min(this.#startMs, Date.now()), Date.now(), [0, zone]);
    const noises = [this.recording.noise, new Noise(clock)];
    const likeness: Likeness = { differences: [], ignored: 0, ids: new Map() };
    const allowances: Allowances = {
      standsFor: (a, b) =>
        a.kind === b.kind &&
        (a.kind === "id" ? this.#isNewId(a, b, likeness.ids) : this.#isNewTime(a, b, clock)),
      maskedLike: (a, b) => this.#maskedLike(a, b),
    };
    // A model chose the arguments of a call that has its id. The code chose any other's.
    const place = asked.kind !== "tool" ? "other" : asked.callId ? "arguments" : "data";
    for (const { aspect, a, b } of formPairs(recorded, asked)) {
      const { value, ignored } = reconcile(a, b, noises, place, allowances);
      likeness.ignored += ignored.length;
      if (value !== a) likeness.differences.push({ aspect, a, b: value });
    }
    return likeness;
  }

  /** From now on, the new ids of a match stand for the recorded ones. */
  accept({ ids }: Likeness): void {
    for (const [recorded, made] of ids) this.#ids.set(recorded, made);
  }

  /** A recorded value as this run is to get it: with its own ids, as a model or a tool would echo them. */
  handOut<T>(value: T): T {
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

  /** Both tell their run's time, or lie equally far from it, as "a week ago" does. */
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

/** `NaN` for a time of day alone. */
function millisOf(time: string): number {
  if (!/^\d{10,}(?:\.\d+)?$/.test(time)) {
    return Date.parse(time.replace(/(?<=\d)(?:st|nd|rd|th)| at/g, ""));
  }
  const digits = time.split(".")[0].length;
  return Number(time) * 10 ** (13 - digits);
}
