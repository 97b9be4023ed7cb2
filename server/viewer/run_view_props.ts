import { graphAddress, readSelection, type RunPlace } from "../../model/views/graph_addresses.ts";
import type { StepDetail } from "../../components/graph/replay_data.ts";
import type { Heading } from "../../components/trace/heading.tsx";
import type { RunViewProps } from "../../islands/run_view.tsx";
import type { Run } from "../../model/run/run.ts";
import type { FoundTrace } from "./open_run.ts";
import type { OpenTrace } from "./open_trace.ts";
import { mayGrow, runOutline, stepDetail } from "./replay_data.ts";

/** A step with more text than this is left for the browser to fetch, so that the page is quick. */
const INLINE_BYTES = 200_000;

interface Shown extends FoundTrace {
  run: Run;
  heading: Heading;
}

export async function runViewProps(
  { summary, trace, run, heading, version }: Shown,
  query: URLSearchParams,
): Promise<RunViewProps> {
  const place = { traceId: summary.traceId, run: query.get("run") || undefined };
  const selection = readSelection(query);
  const index = Math.min(selection.step ?? Infinity, run.steps.length) - 1;
  return {
    place,
    heading,
    selection: { ...selection, step: selection.step && index + 1 },
    outline: await runOutline(trace, run),
    detail: index < 0 ? undefined : await inlineDetail(trace, run, index),
    caller: await callerOf(trace, run, place),
    followFrom: mayGrow(summary, trace, run) ? version : undefined,
  };
}

async function inlineDetail(
  trace: OpenTrace,
  run: Run,
  index: number,
): Promise<StepDetail | undefined> {
  if (trace.valueBytes(run.steps[index].spanId) > INLINE_BYTES) return undefined;
  const detail = await stepDetail(trace, run, index);
  // The state after a step is stored on another span, so its size is known only now.
  return (detail.values.after?.text.length ?? 0) > INLINE_BYTES ? undefined : detail;
}

/** The link to the step of the parent run that called this run. */
async function callerOf(
  trace: OpenTrace,
  run: Run,
  place: RunPlace,
): Promise<RunViewProps["caller"]> {
  if (!place.run) return undefined;
  const parentId = run.parentRunSpanId ?? undefined;
  const parent = await trace.run(parentId);
  if (!parent || parent.spanId === run.spanId) return undefined;
  const step = parent.steps.findIndex(({ childRuns }) => childRuns.includes(place.run!)) + 1;
  const isOutermost = parent.spanId === (await trace.run(undefined))?.spanId;
  return {
    label: `${parent.graphName ?? "Outer run"}${step ? `, step ${step}` : ""}`,
    href: graphAddress({ ...place, run: isOutermost ? undefined : parentId }, { step }),
  };
}
