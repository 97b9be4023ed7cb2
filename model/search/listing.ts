import type { PauseState } from "../trace/labels.ts";
import type { Metadata } from "../reading/context.ts";
import type { Evaluation } from "../conventions/nooa.ts";
import { scoresOf, type TraceScore } from "../scores/trace_scores.ts";
import type { Activity } from "../trace/activity.ts";
import { lacksCost, lacksTokens, totalTokens } from "../trace/spend.ts";
import {
  durationAt,
  startMsOf,
  type Status,
  statusAt,
  type TraceRecord,
} from "../trace/summary.ts";

/** The fields of a record in which plain words are searched, apart from its id and its status. */
export const WORD_FIELDS = ["input", "name", "thread", "service"] as const;

/**
 * A view of a trace at the time `now`, for searches and experiments. A scan reuses one listing for
 * all its traces, and each field is decoded only when it is read.
 */
export class Listing {
  /** Whether the trace's pause has been answered. It is set only if the search needs it. */
  pause: PauseState | undefined;
  private record!: TraceRecord;

  constructor(private readonly now: number) {}

  /** Points the listing at another trace. */
  of(record: TraceRecord, pause?: PauseState): this {
    this.pause = pause;
    this.record = record;
    return this;
  }

  get traceId(): string {
    return this.record.traceId;
  }
  get name(): string {
    return this.record.name;
  }
  get input(): string | null {
    return this.record.input;
  }
  get status(): Status {
    return statusAt(this.record, this.now);
  }
  get service(): string | null {
    return this.record.service;
  }
  get agent(): string | null {
    return this.record.agent;
  }
  get user(): string | null {
    return this.record.user;
  }
  get tags(): readonly string[] {
    return this.record.tags;
  }
  get metadata(): Metadata {
    return this.record.metadata;
  }
  get thread(): string | null {
    return this.record.thread;
  }
  get experiment(): string | null {
    return this.record.experiment;
  }
  get batch(): string | null {
    return this.record.batch;
  }
  get rerunOf(): string | null {
    return this.record.rerunOf;
  }
  get error(): string | null {
    return this.record.error;
  }
  get models(): readonly string[] {
    return this.record.models;
  }
  get tools(): readonly string[] {
    return this.record.tools;
  }
  get modelTotals(): Activity["modelTotals"] {
    return this.record.modelTotals;
  }
  get toolTotals(): Activity["toolTotals"] {
    return this.record.toolTotals;
  }
  get nodeTotals(): Activity["nodeTotals"] {
    return this.record.nodeTotals;
  }
  get graphs(): Activity["graphs"] {
    return this.record.graphs;
  }
  get sources(): Activity["sources"] {
    return this.record.sources;
  }
  get prompts(): Activity["prompts"] {
    return this.record.prompts;
  }
  get spanCount(): number {
    return this.record.spanCount;
  }
  get resumed(): boolean {
    return this.record.resumed !== null;
  }
  /** Input and output together. */
  get tokens(): number | null {
    return totalTokens(this.record);
  }
  get outputTokens(): number | null {
    return this.record.outputTokens;
  }
  get tokensPartial(): boolean {
    return lacksTokens(this.record);
  }
  get cost(): number | null {
    return this.record.cost;
  }
  get costPartial(): boolean {
    return lacksCost(this.record);
  }
  get costUpperBound(): boolean | undefined {
    return this.record.costUpperBound;
  }
  get startMs(): number {
    return startMsOf(this.record);
  }
  get durationMs(): number {
    return durationAt(this.record, this.now);
  }
  get evaluation(): Evaluation | null {
    return this.record.evaluation;
  }
  get scores(): readonly TraceScore[] {
    return scoresOf(this.record);
  }
  get noteLabels(): readonly string[] {
    return this.record.noteLabels;
  }
  get noteTexts(): readonly string[] {
    return this.record.noteTexts;
  }
  get isVerdict(): boolean {
    return this.record.isVerdict;
  }
}
