// Decides, call by call, what answers a rerun: the recording, the real model, or nothing.
import { formatToolCall } from "../messages/messages.ts";
import { printable } from "../text/printable.ts";
import { partsOf, type Reply } from "../wire/call.ts";
import type { Ask, AskKind } from "./ask.ts";
import { changedText, nameOf, unmadeText, unrecordedText } from "./divergence.ts";
import { DivergenceError, RerunError } from "./errors.ts";
import { checkRecording, flawOf, isCutOff, isPartOf } from "./flaws.ts";
import { firstLiveCall } from "./live_from.ts";
import { findCounterpart, findMatch, type Place, taskIn } from "./matching.ts";
import { Order } from "./order.ts";
import type { Recorded } from "./recorded.ts";
import type { Recording } from "./recording.ts";
import { Sameness } from "./sameness.ts";

export interface ScriptOptions {
  /** The kinds of call that the caller can answer, and that the rerun must therefore make. */
  kinds: readonly AskKind[];
  /** A model call's number, a step's name, the start of a span's id, or "divergence". */
  liveFrom?: number | string;
  /** Whether tools may run, or the names of those that may. */
  runTools?: boolean | readonly string[];
  /** Hides secrets as the library does. */
  mask(text: string): string;
  /** The words that tell the user how to allow the real model, and how to allow real tools. */
  advice: { live: string; runTools: string };
}

const NOWHERE: Place = { within: [], task: "" };

export class Script {
  /** Why the rerun has stopped. Every later call is refused with this error. */
  failure: RerunError | undefined;
  /** Whether the real model has taken over. */
  isLive = false;
  readonly sameness: Sameness;
  readonly #options: ScriptOptions;
  readonly #liveFrom: number | "divergence" | undefined;
  readonly #order: Order;
  readonly #records: Recorded[];
  readonly #unmade: Set<Recorded>;
  #usesOtherSdk = false;
  readonly #onStop = new Set<(failure: RerunError) => void>();

  /** @throws {RerunError} when the recording is unfit, or has no step to go live from. */
  constructor(readonly recording: Recording, options: ScriptOptions) {
    checkRecording(recording, options.kinds);
    this.#options = options;
    this.#order = new Order(recording.calls);
    this.#records = recording.records.filter((record) => !flawOf(record));
    this.#unmade = new Set(this.#records);
    this.#liveFrom = firstLiveCall(recording, options.liveFrom);
    this.sameness = new Sameness(recording, options.mask);
  }

  get mayGoLive(): boolean {
    return this.#liveFrom !== undefined;
  }

  /** The first recorded call that the rerun has yet to make. */
  get next(): Recorded | undefined {
    for (const record of this.#unmade) if (this.#isOwed(record)) return record;
    return undefined;
  }

  answers(kind: AskKind): boolean {
    return this.#options.kinds.includes(kind);
  }

  isMade(record: Recorded): boolean {
    return !this.#unmade.has(record);
  }

  mayRun(tool: string): boolean {
    const { runTools = false } = this.#options;
    return typeof runTools === "boolean" ? runTools : runTools.includes(tool);
  }

  /** Finds the recorded call that would answer a new one, without marking it as made. */
  peek(asked: Ask, place = NOWHERE): Recorded | undefined {
    return findMatch(this.sameness, asked, place, this.#unmade);
  }

  /**
   * The recorded call that answers a new one, or `null` for one that is to be made for real.
   *
   * @throws {RerunError} when it can be neither, and for every call after that.
   */
  take(asked: Ask, place = NOWHERE): Recorded | null {
    if (this.failure) throw this.failure;
    this.#usesOtherSdk ||= !asked.isOwn;
    if (asked.kind === "model" && this.isLive && this.#liveFrom === "divergence") return null;
    const match = findMatch(this.sameness, asked, place, this.#unmade);
    if (asked.kind === "model" && typeof this.#liveFrom === "number") {
      return this.#takeUntil(this.#liveFrom, match ?? this.#pastCall(this.#liveFrom, asked, place));
    }
    if (match) {
      this.#checkOrder(match);
      const isRun = asked.kind === "tool" && this.#runsAlways(asked.name);
      this.#make(match, !isRun);
      return isRun ? null : match;
    }
    // An SDK may retry a failure that was recorded once, and a new answer may ask for a tool twice.
    const again = this.#records.filter(({ error, kind, reply }) =>
      this.mayGoLive ? kind === "tool" || kind === "retrieval" : !asked.isOwn && error && !reply
    );
    const repeated = findMatch(this.sameness, asked, place, again.reverse());
    if (repeated) return asked.kind === "tool" && this.#runsAlways(asked.name) ? null : repeated;
    if (!this.mayGoLive) throw this.#diverge(this.#mismatchText(asked, place));
    if (asked.kind === "tool" && !this.mayRun(asked.name)) {
      const { runTools } = this.#options.advice;
      throw this.#diverge(
        this.#mismatchText(asked, place),
        `To run the tool for real, ${runTools}.`,
      );
    }
    if (this.#liveFrom === "divergence") this.isLive = true;
    return null;
  }

  /**
   * Stops the rerun if an answer asks for a tool that the rerun cannot intercept and may not run.
   *
   * @throws {RerunError}
   */
  guardTools({ choices }: Reply, isStoodIn: (tool: string) => boolean = () => false): void {
    const call = choices.flatMap((message) => partsOf(message, "tool_call"))
      .find(({ name }) => !this.mayRun(name) && !isStoodIn(name));
    if (call) throw this.refuseTool(`the model asks for ${formatToolCall(call)}`);
  }

  /**
   * Stops the rerun if the recorded program ran a tool that no model asked for. No answer will
   * announce that call, so there is no later moment at which to stop.
   *
   * @throws {RerunError}
   */
  guardUnaskedTools(isStoodIn: (tool: string) => boolean = () => false): void {
    const { records } = this.recording;
    const asked = new Set(
      records.flatMap(({ reply }) => reply?.choices ?? [])
        .flatMap((message) => partsOf(message, "tool_call")).map(({ name }) => name),
    );
    const tool = records.find(({ kind, name }) =>
      kind === "tool" && !asked.has(name) && !this.mayRun(name) && !isStoodIn(name)
    );
    if (tool) throw this.refuseTool(`the recording has ${nameOf(tool)}`);
  }

  refuseTool(reason: string): RerunError {
    return this.stop(
      `Stopped, because ${reason}, and the program would run that tool for real. ` +
        `To allow that, ${this.#options.advice.runTools}.`,
    );
  }

  /** Stops the rerun, and returns the error. If it has stopped already, the first error is kept. */
  stop(message: string, Kind = RerunError): RerunError {
    if (this.failure) return this.failure;
    this.failure = new Kind(printable(this.#options.mask(message)));
    for (const listener of this.#onStop) listener(this.failure);
    return this.failure;
  }

  onStop(listener: (failure: RerunError) => void): void {
    this.#onStop.add(listener);
  }

  /** @throws {RerunError} unless the rerun went as recorded, or as `liveFrom` lets it. */
  finish(): void {
    if (this.failure) throw this.failure;
    if (this.next && !this.mayGoLive) throw this.#diverge(unmadeText(this.next), "");
  }

  /**
   * Whether a tool runs even if the recording has its result. With `liveFrom`, only named tools do.
   */
  #runsAlways(tool: string): boolean {
    return this.mayRun(tool) && !(this.mayGoLive && this.#options.runTools === true);
  }

  #isOwed(record: Recorded): boolean {
    if (!this.answers(record.kind) || record.isImplied) return false;
    // Another SDK's tools and searches are made where the library cannot see them.
    const isUnseen = !record.isOwn && record.kind !== "model" &&
      (this.#usesOtherSdk || this.mayRun(record.name));
    return !isUnseen && (record.kind === "tool" || !isCutOff(record));
  }

  #make(record: Recorded, withInnerCalls: boolean): void {
    for (const twin of record.records) this.#unmade.delete(twin);
    if (!withInnerCalls || record.call.children.length === 0) return;
    for (const other of this.#unmade) if (isPartOf(other, record)) this.#unmade.delete(other);
  }

  /**
   * Finds the recorded call for one before `liveFrom`. It may differ, for example in its system
   * prompt.
   */
  #pastCall(liveFrom: number, asked: Ask, place: Place): Recorded | undefined {
    const past = [...this.#unmade].filter((record) =>
      record.number < liveFrom && (!this.isLive || taskIn(record.call) === place.task)
    );
    return findCounterpart(this.sameness, asked, place, past)?.[0];
  }

  #takeUntil(liveFrom: number, record: Recorded | undefined): Recorded | null {
    if (record && record.number < liveFrom) {
      this.#make(record, true);
      return record;
    }
    this.isLive = true;
    return null;
  }

  #checkOrder(record: Recorded): void {
    if (this.mayGoLive || !record.isOwn) return;
    for (const earlier of this.#unmade) {
      if (earlier === record) return;
      if (
        earlier.isOwn && this.#isOwed(earlier) && this.#order.mustPrecede(earlier.call, record.call)
      ) {
        throw this.#diverge(unmadeText(earlier, record));
      }
    }
  }

  #mismatchText(asked: Ask, place: Place): string {
    const [record, likeness] = findCounterpart(this.sameness, asked, place, this.#unmade) ?? [];
    if (!record) return unrecordedText(asked, place.within, this.next);
    const { next } = this;
    const isSkipped = next?.isOwn && !this.mayGoLive &&
      this.#order.mustPrecede(next.call, record.call);
    return isSkipped ? unmadeText(next, record) : changedText(record, likeness!.differences);
  }

  #diverge(
    text: string,
    advice = `To ask the real model from there on, ${this.#options.advice.live}.`,
  ): RerunError {
    return this.stop([text, advice].filter(Boolean).join("\n"), DivergenceError);
  }
}
