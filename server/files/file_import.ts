import type { ImportReport, Problem } from "../../model/import_report.ts";
import { describeRejections } from "../ingest/ingest.ts";
import { readSpans, rejectionOf } from "../otlp/decode.ts";
import { OtlpError } from "../otlp/errors.ts";
import type { Store } from "../store/store.ts";
import type { LocatedRecord } from "./read_file.ts";
import { SpanPool } from "./span_pool.ts";

const PROBLEMS_LISTED = 100;
const TRACES_LISTED = 2;
const NOT_TRACES = "not a trace file. Expected OTLP as UTF-8 JSON or as protobuf, or a NOOA " +
  "journal, gzipped or not";

/** Stores the records of one file, and keeps its report. */
export class FileImport {
  readonly #report: ImportReport;
  readonly #pool: SpanPool;

  constructor(private readonly store: Store, name: string) {
    this.#pool = new SpanPool(store);
    this.#report = {
      name,
      isTraceFile: false,
      spans: 0,
      notes: 0,
      traceIds: [],
      problems: [],
      problemCount: 0,
    };
  }

  async add(record: LocatedRecord): Promise<void> {
    if (record.kind === "other signal") return;
    if (record.kind !== "problem" || record.inTraces) this.#report.isTraceFile = true;
    try {
      if (record.kind === "problem") this.#note(record);
      else if (record.kind === "spans") await this.#addSpans(record);
    } catch (error) {
      if (!(error instanceof OtlpError)) throw error;
      this.#note({ line: record.line, message: error.message });
    }
  }

  async finish(): Promise<ImportReport> {
    await this.#pool.flush();
    const report = this.#report;
    if (report.isTraceFile) return report;
    return { ...report, problems: [{ line: null, message: NOT_TRACES }], problemCount: 1 };
  }

  async #addSpans({ request, open, line }: LocatedRecord & { kind: "spans" }): Promise<void> {
    const { traceIds } = this.#report;
    const rejected = new Map<string, number>();
    for (const span of readSpans(request, { open })) {
      const reason = rejectionOf(span);
      if (reason !== null) {
        rejected.set(reason, (rejected.get(reason) ?? 0) + 1);
        continue;
      }
      this.#report.spans++;
      if (traceIds.length < TRACES_LISTED && !traceIds.includes(span.traceId)) {
        traceIds.push(span.traceId);
      }
      this.#pool.add(span);
      if (this.#pool.isFull) await this.#pool.write();
    }
    if (rejected.size > 0) this.#note({ line, message: describeRejections(rejected) });
  }

  #note({ line, message }: Problem): void {
    if (++this.#report.problemCount <= PROBLEMS_LISTED) {
      this.#report.problems.push({ line, message });
    }
  }
}
