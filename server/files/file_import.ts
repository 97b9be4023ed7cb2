import {
  emptyReport,
  failedReport,
  type ImportReport,
  type Problem,
} from "../../model/files/import_report.ts";
import { InvalidInputError } from "../../model/text/input.ts";
import { HttpError } from "../http/route.ts";
import { describeRejections, ingest } from "../ingest/ingest.ts";
import { ingestLogs } from "../ingest/logs.ts";
import { readSpans, rejectionOf } from "../otlp/decode.ts";
import { OtlpError } from "../otlp/errors.ts";
import { NAMES_NO_SPAN } from "../otlp/log_record.ts";
import type { Store } from "../store/store.ts";
import type { LocatedRecord } from "./read_file.ts";
import { SideRecords } from "./side_records.ts";
import { RESTORING, SpanPool } from "./span_pool.ts";

const PROBLEMS_LISTED = 100;
const TRACES_LISTED = 2;

/** Stores the records of one file, and keeps its report. */
export class FileImport {
  readonly #report: ImportReport;
  readonly #pool: SpanPool;
  readonly #side: SideRecords;
  #isEmpty = true;

  constructor(private readonly store: Store, name: string) {
    this.#pool = new SpanPool(store);
    this.#side = new SideRecords(store, this.#pool);
    this.#report = { ...emptyReport(name), isTraceFile: false };
  }

  async add(record: LocatedRecord): Promise<void> {
    const report = this.#report;
    this.#isEmpty = false;
    if (record.kind === "problem") {
      report.isTraceFile ||= record.inTraces;
      return this.#addProblem(record);
    }
    if (record.kind === "metrics") return;
    report.isTraceFile ||= record.kind !== "logs";
    try {
      if (record.kind === "spans") await this.#addSpans(record);
      else if (record.kind === "logs") await this.#addLogs(record);
      else if (record.kind === "journal") await this.#side.addJournal(record.value);
      else {
        await this.#side.addAnnotation(record.value);
        report.notes++;
      }
    } catch (error) {
      if (![OtlpError, InvalidInputError, HttpError].some((kind) => error instanceof kind)) {
        throw error;
      }
      this.#addProblem({ line: record.line, message: (error as Error).message });
    }
  }

  async finish(): Promise<ImportReport> {
    await this.#pool.flush();
    await this.#side.flush();
    const { name, isTraceFile, problems: [first] } = this.#report;
    if (isTraceFile) return this.#report;
    if (this.#isEmpty) return emptyReport(name);
    const found = first === undefined
      ? "It has only metrics, or logs that name no span"
      : first.line === null
      ? first.message.replace(/^./, (letter) => letter.toUpperCase())
      : `Line ${first.line}: ${first.message}`;
    const expected = "OTLP as protobuf or UTF-8 JSON, a download of Jaeger, Tempo or Zipkin, " +
      "or a NOOA journal, gzipped or not";
    const message = `not a trace file (${expected}). ${found}`;
    return { ...failedReport(name, message), isTraceFile };
  }

  async #addSpans({ request, open, line }: LocatedRecord & { kind: "spans" }): Promise<void> {
    const report = this.#report;
    const spansBefore = report.spans;
    let rejected = new Map<string, number>();
    for (const span of readSpans(request, { open })) {
      if (!SpanPool.takes(span)) {
        // A very large resource would be stored again with each block, and `ingest` enforces the
        // limit on that.
        const whole = await ingest(
          { appendSpans: (spans) => this.store.appendSpans(spans, RESTORING) },
          request,
          { open },
        );
        [report.spans, rejected] = [spansBefore + whole.accepted, whole.rejected];
        break;
      }
      const reason = rejectionOf(span);
      if (reason !== null) {
        rejected.set(reason, (rejected.get(reason) ?? 0) + 1);
        continue;
      }
      report.spans++;
      if (report.traceIds.length < TRACES_LISTED && !report.traceIds.includes(span.traceId)) {
        report.traceIds.push(span.traceId);
      }
      this.#pool.add(span);
      if (this.#pool.isFull) await this.#pool.write();
    }
    if (rejected.size > 0) this.#addProblem({ line, message: describeRejections(rejected) });
  }

  /** A program's other logs are no fault of the file, so they are only counted. */
  async #addLogs({ request, line }: LocatedRecord & { kind: "logs" }): Promise<void> {
    const report = this.#report;
    const { accepted, rejected } = await ingestLogs(this.#pool, request);
    report.isTraceFile ||= accepted > 0;
    report.logs += accepted;
    report.logsWithoutSpan += rejected.get(NAMES_NO_SPAN) ?? 0;
    rejected.delete(NAMES_NO_SPAN);
    if (rejected.size > 0) {
      this.#addProblem({ line, message: describeRejections(rejected, "log record") });
    }
  }

  #addProblem({ line, message }: Problem): void {
    const report = this.#report;
    if (++report.problemCount <= PROBLEMS_LISTED) report.problems.push({ line, message });
  }
}
