import { methodName } from "../../model/conventions/nooa.ts";
import { textAt } from "../../model/conventions/values.ts";
import { ALL_KINDS, isOwn } from "../../model/rerun/recording/call_request.ts";
import { RerunError } from "../../model/rerun/errors.ts";
import { checkRecording } from "../../model/rerun/recording/check_recording.ts";
import { readRecording } from "../../model/rerun/recording/recording.ts";
import type { TestFacts } from "../../model/rerun/test_source.ts";
import { Pacer } from "../../model/span/pacer.ts";
import type { Span } from "../../model/span/span.ts";
import { traceTitle } from "../../model/trace/title.ts";
import { HttpError } from "../http/route.ts";
import { selectTraces } from "../select_traces.ts";
import type { Store, StoredTrace } from "../store/store.ts";
import { openTrace } from "../viewer/open_run.ts";
import { readWhole } from "../viewer/open_span.ts";

export type Selected = { trace: string } | { thread: string };

export interface TestData extends TestFacts {
  /** What is saved. For a run that resumes a pause, its whole thread. */
  selected: Selected;
  runs: number;
  modelCalls: number;
  /** Whether this project's library recorded it. */
  isOwn: boolean;
  /** Why it cannot be run again. A large recording is checked only when it is run. */
  flaw: string | null;
}

/** Reading more at once would hold up other requests. */
const MAX_CHECKED_BYTES = 2 * 1024 * 1024;
const MAX_CHECKED_SPANS = 1_000;

/** @throws {HttpError} 400 or 404 unless a query names one trace or thread. */
export async function testData(store: Store, query: URLSearchParams): Promise<TestData> {
  const [trace, thread] = [query.get("trace"), query.get("thread")];
  if (trace === null && thread === null) throw new HttpError(400, "Name a trace or a thread.");
  const selected = thread === null ? { trace: trace! } : { thread };
  const selection = await selectTraces(store, new URLSearchParams(Object.entries(selected)));
  const records = await Array.fromAsync(selection.records);
  const [first] = records;
  if (thread === null && first.resumed !== null && first.thread !== null) {
    return await testData(store, new URLSearchParams({ thread: first.thread }));
  }
  const found = await openTrace(store, first.traceId);
  const { outer, rows } = found.trace.reading;
  const top = await readWhole(
    found.trace,
    found.trace.span((outer ?? rows[0].span).spanId)!,
    (span) => ({
      isOwn: isOwn(span),
      method: methodName(span)?.split(".").at(-1),
      language: textAt(span.resource.attributes, "telemetry.sdk.language") ?? null,
    }),
  );
  return {
    selected: thread === null ? { trace: first.traceId } : selected,
    title: traceTitle(found.summary),
    fileName: selection.fileName,
    entry: top.method
      ? { kind: "method", name: top.method }
      : { kind: outer?.kind === "run" ? "invoke" : "other" },
    hasThread: first.thread !== null,
    hasTools: records.some(({ tools }) => tools.length > 0),
    language: top.language,
    runs: records.length,
    modelCalls: records.reduce((sum, { modelCalls }) => sum + modelCalls, 0),
    isOwn: top.isOwn,
    flaw: await flawOf(store, records, top.isOwn),
  };
}

async function flawOf(
  store: Store,
  records: StoredTrace[],
  isOwn: boolean,
): Promise<string | null> {
  if (records.reduce((sum, { spanCount }) => sum + spanCount, 0) > MAX_CHECKED_SPANS) return null;
  const spans: Span[] = [];
  const pacer = new Pacer();
  let bytes = 0;
  for (const record of records) {
    for (const stored of await store.readSpans(record)) {
      if (pacer.isDue(true)) await pacer.rest();
      const span = await store.readWhole(stored);
      if ((bytes += span.byteLength) > MAX_CHECKED_BYTES) return null;
      spans.push(span);
    }
  }
  try {
    checkRecording(await readRecording(spans), isOwn ? ALL_KINDS : ["model"]);
    return null;
  } catch (error) {
    if (error instanceof RerunError) return error.message;
    throw error;
  }
}
