// Decides, call by call, what answers a rerun: the recording, the real model, or nothing.
import { formatToolCall } from "../messages/messages.ts";
import { printable } from "../text/printable.ts";
import { partsOf, type Reply } from "../wire/call.ts";
import type { CallKind, CallRequest } from "./recording/call_request.ts";
import { changedText, nameOf, unmadeText, unrecordedText } from "./divergence.ts";
import { DivergenceError, RerunError } from "./errors.ts";
import { checkRecording, flawOf, isCutOff, isPartOf } from "./recording/check_recording.ts";
import { firstLiveCall } from "./live_from.ts";
import { findCounterpart, findMatch, type Place, taskIn } from "./matching/find_match.ts";
import { Order } from "./matching/order.ts";
import type { CallRecord } from "./recording/call_record.ts";
import type { Recording } from "./recording/recording.ts";
import { CallComparer } from "./matching/call_comparer.ts";

export interface ReplayOptions {
  /** The kinds of call that the caller can answer, and that the rerun must therefore make. */
  kinds: readonly CallKind[];
  /** A model call's number, a step's name, the start of a span's id, or "divergence". */
  liveFrom?: number | string;
  /** Which tools run for real: all, those named, or only the calls that the recording lacks. */
  runTools?: boolean | "new" | readonly string[];
  /** Hides secrets as the library does. */
  mask(text: string): string;
  /** The words that tell the user how to allow the real model, and how to allow real tools. */
  advice: { live: string; runTools: string; runNewTools?: string };
}

const TOP_LEVEL: Place = { within: [], task: "" };

export class Replay {
  /** Why the rerun has stopped. Every later call is refused with this error. */
  failure: RerunError | undefined;
  /** Whether the real model has taken over. */
  isLive = false;
  readonly comparer: CallComparer;
  readonly #options: ReplayOptions;
  readonly #liveFrom: number | "divergence" | undefined;
  readonly #order: Order;
  readonly #records: CallRecord[];
  readonly #unmade: Set<CallRecord>;
  #usesOtherSdk = false;
  readonly #onStop = new Set<(failure: RerunError) => void>();

  /** @throws {RerunError} when the recording is unfit, or has no step to go live from. */
  constructor(readonly recording: Recording, options: ReplayOptions) {
    checkRecording(recording, options.kinds);
    this.#options = options;
    this.#order = new Order(recording.calls);
    this.#records = recording.records.filter((record) => !flawOf(record));
    this.#unmade = new Set(this.#records);
    this.#liveFrom = firstLiveCall(recording, options.liveFrom);
    this.comparer = new CallComparer(recording, options.mask);
  }

  get mayGoLive(): boolean {
    return this.#liveFrom !== undefined;
  }

  /** The first recorded call that the rerun has yet to make. */
  get next(): CallRecord | undefined {
    for (const record of this.#unmade) if (this.#isExpected(record)) return record;
    return undefined;
  }

  answers(kind: CallKind): boolean {
    return this.#options.kinds.includes(kind);
  }

  isMade(record: CallRecord): boolean {
    return !this.#unmade.has(record);
  }

  /** Whether a tool runs for real, even if the recording has its result. */
  mayRun(tool: string): boolean {
    const { runTools } = this.#options;
    return typeof runTools === "object" ? runTools.includes(tool) : runTools === true;
  }

  /** Finds the recorded call that would answer a new one, without marking it as made. */
  peek(asked: CallRequest, place = TOP_LEVEL): CallRecord | undefined {
    return findMatch(this.comparer, asked, place, this.#unmade);
  }

  /**
   * The recorded call that answers a new one, or `null` for one that is to be made for real.
   *
   * @throws {RerunError} when it can be neither, and for every call after that.
   */
  take(asked: CallRequest, place = TOP_LEVEL): CallRecord | null {
    if (this.failure) throw this.failure;
    this.#usesOtherSdk ||= !asked.isOwn;
    if (asked.kind === "model" && this.isLive && this.#liveFrom === "divergence") return null;
    const match = findMatch(this.comparer, asked, place, this.#unmade);
    if (asked.kind === "model" && typeof this.#liveFrom === "number") {
      return this.#takeUntil(this.#liveFrom, match ?? this.#pastCall(this.#liveFrom, asked, place));
    }
    if (match) {
      this.#checkOrder(match);
      const isRun = asked.kind === "tool" && this.mayRun(asked.name);
      this.#make(match, !isRun);
      return isRun ? null : match;
    }
    // An SDK may retry a failure that was recorded once, and a new answer may ask for a tool twice.
    const again = this.#records.filter(({ error, kind, reply }) =>
      this.mayGoLive ? kind === "tool" || kind === "retrieval" : !asked.isOwn && error && !reply
    );
    const repeated = findMatch(this.comparer, asked, place, again.reverse());
    if (repeated) return asked.kind === "tool" && this.mayRun(asked.name) ? null : repeated;
    if (!this.mayGoLive) throw this.#diverge(this.#mismatchText(asked, place));
    const { runTools, advice } = this.#options;
    if (asked.kind === "tool" && runTools !== "new" && !this.mayRun(asked.name)) {
      throw this.#diverge(
        this.#mismatchText(asked, place),
        `To run the tool for real, ${advice.runNewTools ?? advice.runTools}.`,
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
  guardTools({ choices }: Reply, isIntercepted: (tool: string) => boolean = () => false): void {
    const call = choices.flatMap((message) => partsOf(message, "tool_call"))
      .find(({ name }) => !this.mayRun(name) && !isIntercepted(name));
    if (call) throw this.refuseTool(`the model asks for ${formatToolCall(call)}`);
  }

  /**
   * Stops the rerun if the recorded program ran a tool that no model asked for. No answer will
   * announce that call, so there is no later moment at which to stop.
   *
   * @throws {RerunError}
   */
  guardUnaskedTools(isIntercepted: (tool: string) => boolean = () => false): void {
    const { records } = this.recording;
    const asked = new Set(
      records.flatMap(({ reply }) => reply?.choices ?? [])
        .flatMap((message) => partsOf(message, "tool_call")).map(({ name }) => name),
    );
    const tool = records.find(({ kind, name }) =>
      kind === "tool" && !asked.has(name) && !this.mayRun(name) && !isIntercepted(name)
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

  #isExpected(record: CallRecord): boolean {
    if (!this.answers(record.kind) || record.isImplied) return false;
    // Another SDK's tools and searches are made where the library cannot see them.
    const isUnseen = !record.isOwn && record.kind !== "model" &&
      (this.#usesOtherSdk || this.mayRun(record.name));
    return !isUnseen && (record.kind === "tool" || !isCutOff(record));
  }

  #make(record: CallRecord, withInnerCalls: boolean): void {
    for (const duplicate of record.records) this.#unmade.delete(duplicate);
    if (!withInnerCalls || record.call.children.length === 0) return;
    for (const other of this.#unmade) if (isPartOf(other, record)) this.#unmade.delete(other);
  }

  /**
   * Finds the recorded call for one before `liveFrom`. It may differ, for example in its system
   * prompt.
   */
  #pastCall(liveFrom: number, asked: CallRequest, place: Place): CallRecord | undefined {
    const past = [...this.#unmade].filter((record) =>
      record.number < liveFrom && (!this.isLive || taskIn(record.call) === place.task)
    );
    return findCounterpart(this.comparer, asked, place, past)?.[0];
  }

  #takeUntil(liveFrom: number, record: CallRecord | undefined): CallRecord | null {
    if (record && record.number < liveFrom) {
      this.#make(record, true);
      return record;
    }
    this.isLive = true;
    return null;
  }

  #checkOrder(record: CallRecord): void {
    if (this.mayGoLive || !record.isOwn) return;
    for (const earlier of this.#unmade) {
      if (earlier === record) return;
      if (
        earlier.isOwn && this.#isExpected(earlier) &&
        this.#order.mustPrecede(earlier.call, record.call)
      ) {
        throw this.#diverge(unmadeText(earlier, record));
      }
    }
  }

  #mismatchText(asked: CallRequest, place: Place): string {
    const [record, comparison] = findCounterpart(this.comparer, asked, place, this.#unmade) ?? [];
    if (!record) return unrecordedText(asked, place.within, this.next);
    const { next } = this;
    const isSkipped = next?.isOwn && !this.mayGoLive &&
      this.#order.mustPrecede(next.call, record.call);
    return isSkipped ? unmadeText(next, record) : changedText(record, comparison!.differences);
  }

  #diverge(
    text: string,
    advice = `To ask the real model from there on, ${this.#options.advice.live}.`,
  ): RerunError {
    return this.stop([text, advice].filter(Boolean).join("\n"), DivergenceError);
  }
}
