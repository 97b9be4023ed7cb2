import { counted } from "../text/format.ts";

const SKIPPED_NAMED = 3;

/** Something in a file that was not imported. */
export interface Problem {
  /** Null in a protobuf file, and for what concerns the whole file. */
  line: number | null;
  message: string;
}

/** What came of importing one file. The counts include what was already stored. */
export interface ImportReport {
  name: string;
  /** False if nothing in the file looks like traces. */
  isTraceFile: boolean;
  spans: number;
  notes: number;
  logs: number;
  /** Log records that name no span, and so were passed over. */
  logsWithoutSpan: number;
  /** Only the first two, which is enough to tell whether the file holds a single trace. */
  traceIds: string[];
  /** The first problems, and how many there were. */
  problems: Problem[];
  problemCount: number;
}

export function emptyReport(name: string): ImportReport {
  return {
    name,
    isTraceFile: true,
    spans: 0,
    notes: 0,
    logs: 0,
    logsWithoutSpan: 0,
    traceIds: [],
    problems: [],
    problemCount: 0,
  };
}

/** For a file that could not be read or sent. */
export function failedReport(name: string, message: string): ImportReport {
  return { ...emptyReport(name), problems: [{ line: null, message }], problemCount: 1 };
}

/** One line for each problem, as in `runs.jsonl:12: the line is cut short`. */
export function describeProblems({ name, problems, problemCount }: ImportReport): string[] {
  const lines = problems.map(({ line, message }) => `${name}${line ? `:${line}` : ""}: ${message}`);
  const more = problemCount - problems.length;
  return more > 0 ? [...lines, `${name}: and ${counted(more, "more problem")}`] : lines;
}

/** As in `Imported 120 spans and 2 notes from 3 files.` */
export function describeImport(reports: readonly ImportReport[]): string {
  type Count = "spans" | "logs" | "logsWithoutSpan" | "notes" | "problemCount";
  const total = (field: Count): number => reports.reduce((sum, report) => sum + report[field], 0);
  const some = (field: Count, noun: string): string | false =>
    total(field) > 0 && counted(total(field), noun);
  const files = reports.filter((report) => report.isTraceFile).length;
  if (files === 0) return "Found no traces to import.";
  const things = new Intl.ListFormat("en-GB").format(
    [counted(total("spans"), "span"), some("logs", "log record"), some("notes", "note")]
      .filter((thing) => thing !== false),
  );
  const [problems, passed] = [
    some("problemCount", "problem"),
    some("logsWithoutSpan", "log record"),
  ];
  return `Imported ${things} from ${counted(files, "file")}${
    problems ? `, with ${problems}` : ""
  }.` +
    (passed ? ` Passed over ${passed} without a span.` : "");
}

/** Names the first files that were passed over, if any were. */
export function describeSkipped(reports: readonly ImportReport[]): string | null {
  const skipped = reports.filter((report) => !report.isTraceFile && report.problemCount === 0);
  if (skipped.length === 0) return null;
  const names = skipped.slice(0, SKIPPED_NAMED).map(({ name }) => name).join(", ");
  const more = skipped.length > SKIPPED_NAMED ? ", …" : "";
  return `Skipped ${counted(skipped.length, "file")} with no traces: ${names}${more}`;
}

/** Whether there were trace files, and all that they hold was imported. */
export function isSuccess(reports: readonly ImportReport[]): boolean {
  return reports.some((report) => report.isTraceFile) &&
    reports.every((report) => report.problemCount === 0);
}

/** The trace, if the files hold exactly one. */
export function onlyTraceId(reports: readonly ImportReport[]): string | null {
  const [first = null, second] = new Set(reports.flatMap((report) => report.traceIds));
  return second === undefined ? first : null;
}

/** A folder may hold other files beside its traces. Those are passed over, and are no problem. */
export function forgiveOtherFile(report: ImportReport): ImportReport {
  return report.isTraceFile ? report : { ...report, problems: [], problemCount: 0 };
}

/** Whether to look at an entry of a folder. Hidden ones, such as `.git`, hold no traces. */
export function isWorthReading(entryName: string): boolean {
  return !entryName.startsWith(".") && entryName !== "node_modules";
}
