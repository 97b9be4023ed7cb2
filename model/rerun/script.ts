// Decides, call by call, what answers a rerun: the recording, the real model, or nothing.
import { type Call, callersOf } from "../compare/calls.ts";
import { NODESTEP } from "../conventions/nodestep.ts";
import { diffJson } from "../diff/diff.ts";
import { formatToolCall } from "../messages/messages.ts";
import type { Span } from "../span/span.ts";
import { counted } from "../text/format.ts";
import { stringifyJson } from "../text/json.ts";
import { printable } from "../text/printable.ts";
import { partsOf, type Reply } from "../wire/call.ts";
import type { Ask, AskKind } from "./ask.ts";
import { changedText, nameOf, unmadeText, unrecordedText } from "./divergence.ts";
import { DivergenceError, RerunError } from "./errors.ts";
import { checkRecording, flawOf, isCutOff, isPartOf } from "./flaws.ts";
import { mayBeAlike } from "./forms.ts";
import { Order } from "./order.ts";
import type { Recorded } from "./recorded.ts";
import type { Recording } from "./recording.ts";
import { type Likeness, Sameness } from "./sameness.ts";

export interface ScriptOptions {
  /** The kinds of call that the caller can answer, and that the rerun must therefore make. */
  kinds: readonly AskKind[];
  /** A model call's number, a step's name, the start of a span's id, or "divergence". */
  liveFrom?: number | string;
  /** Whether tools may run, or the names of those that may. */
  runTools?: boolean | readonly string[];
  /** Hides secrets as the library does. */
  mask(text: string): string;
  /** How the user asks for the real model at a divergence, and for real tools. */
  advice: { live: string; runTools: string };
}

/** Where in the code a call is made. */
export interface Place {
  /** The names of the calls around it, the outermost first. */
  within: readonly string[];
  /** What tells parallel tasks apart. See {@link taskOf}. */
  task: string;
}

const NOWHERE: Place = { within: [], task: "" };
/** How many recorded calls are tried as the one that a new call was meant to be. */
const MAX_COUNTERPARTS = 8;

/** The graph tasks among some spans, the outermost first, as one text. */
export function taskOf(spans: readonly Span[]): string {
  return spans.flatMap(({ attributes }) => attributes.get(NODESTEP.taskId) ?? []).join("/");
}

export class Script {
  /** Why the rerun has stopped. Whatever it asks for after that is refused. */
  failure: RerunError | undefined;
  /** The real model is answering. */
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

  /** The first recorded call that the rerun still owes. */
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

  /** The recorded call that would answer a new one. It stays unmade. */
  peek(asked: Ask, place = NOWHERE): Recorded | undefined {
    return this.#match(asked, place, this.#unmade);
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
    const match = this.#match(asked, place, this.#unmade);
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
    const repeated = this.#match(asked, place, again.reverse());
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
   * Stops before an answer would have the code run a tool for which nothing stands in.
   *
   * @throws {RerunError}
   */
  guardTools({ choices }: Reply, isStoodIn: (tool: string) => boolean = () => false): void {
    const call = choices.flatMap((message) => partsOf(message, "tool_call"))
      .find(({ name }) => !this.mayRun(name) && !isStoodIn(name));
    if (call) throw this.refuseTool(`the model asks for ${formatToolCall(call)}`);
  }

  /**
   * Stops if the recorded program ran a tool that no answer asks for by a tool call. It does so
   * from its own code or from a model's text, so there is no later moment to stop at.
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

  /** Ends the rerun, unless it has been ended. Gives the first reason. */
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

  /** With the real model at work, a tool that the recording can answer is not run a second time. */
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

  /** Of equal calls, the one with the same id, then in the same task, then the earliest. */
  #match(asked: Ask, place: Place, among: Iterable<Recorded>): Recorded | undefined {
    let best: [Recorded, Likeness] | undefined;
    for (const record of candidates(asked, place, among)) {
      if (!mayBeAlike(record, asked)) continue;
      const likeness = this.sameness.compare(record, asked);
      if (likeness.differences.length > 0) continue;
      if (!best || likeness.ignored < best[1].ignored) best = [record, likeness];
      if (likeness.ignored === 0) break;
    }
    if (best) this.sameness.accept(best[1]);
    return best?.[0];
  }

  /** The past is kept even where the code now asks otherwise, as it does with a new system prompt. */
  #pastCall(liveFrom: number, asked: Ask, place: Place): Recorded | undefined {
    const past = [...this.#unmade].filter((record) =>
      record.number < liveFrom && (!this.isLive || taskIn(record.call) === place.task)
    );
    return this.#counterpart(asked, place, past)?.[0];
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

  /** The recorded call that a new one was most likely meant to be. */
  #counterpart(
    asked: Ask,
    place: Place,
    among: Iterable<Recorded>,
  ): [Recorded, Likeness] | undefined {
    const all = candidates(asked, place, among).slice(0, MAX_COUNTERPARTS);
    // Calls that had to wait for one of the others are not yet due.
    const due = all.filter((later) =>
      !all.some((earlier) => earlier.call.span.end <= later.time && earlier !== later)
    );
    const compared = (due.length > 0 ? due : all).map((record) => {
      const likeness = this.sameness.compare(record, asked);
      const changes = likeness.differences.map(({ a, b }) => diffJson(a, b).changes);
      return {
        record,
        likeness,
        size: changes.flat().length + 1 - 1 / (stringifyJson(changes).length + 1),
      };
    });
    const [closest] = compared.sort((a, b) => a.size - b.size);
    return closest && [closest.record, closest.likeness];
  }

  #mismatchText(asked: Ask, place: Place): string {
    const [record, likeness] = this.#counterpart(asked, place, this.#unmade) ?? [];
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

function taskIn(call: Call): string {
  return taskOf(callersOf(call).map(({ span }) => span));
}

function candidates(asked: Ask, { task }: Place, among: Iterable<Recorded>): Recorded[] {
  const rank = (record: Recorded): number =>
    2 * Number(!asked.callId || record.callId !== asked.callId) +
    Number(taskIn(record.call) !== task);
  return [...among]
    .filter(({ kind, name }) => kind === asked.kind && (kind !== "tool" || name === asked.name))
    .map((record) => ({ record, rank: rank(record) }))
    .sort((a, b) => a.rank - b.rank).map(({ record }) => record);
}

/** The number of the first model call that is not to be answered from the recording. */
function firstLiveCall(
  { calls, records }: Recording,
  from: ScriptOptions["liveFrom"],
): number | "divergence" | undefined {
  if (from === undefined || from === "divergence") return from;
  const models = records.filter(({ kind }) => kind === "model");
  const count = models.reduce((most, { number }) => Math.max(most, number), 0);
  if (typeof from === "number") {
    if (Number.isInteger(from) && from >= 1 && from <= count + 1) return from;
    throw new RerunError(
      `it has ${counted(count, "model call")}, counted from 1, so none is number ${from}`,
    );
  }
  const step = calls.find(({ name }) => name === from) ??
    calls.find(({ span }) => from.length >= 4 && span.spanId.startsWith(from));
  if (!step) throw new RerunError(`it has no step or span "${from}" to go live from`);
  return models.find(({ time }) => time >= step.span.start)?.number ?? count + 1;
}
