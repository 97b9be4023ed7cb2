// Adds to a page of cases what only their traces tell: inputs, outputs and expected values.
import pLimit from "p-limit";
import { EVAL } from "../../model/conventions/nooa.ts";
import { textAt } from "../../model/conventions/values.ts";
import type { CaseRow, CaseSide } from "../../model/experiments/cases.ts";
import type { ShownCase, ShownSide } from "../../model/experiments/views.ts";
import { readValues } from "../../model/span/value_reader.ts";
import { cutLine } from "../../model/text/compact.ts";
import { unlessDeleted } from "../store/kv/errors.ts";
import type { Store } from "../store/store.ts";
import { readOutcome } from "../viewer/heading_data.ts";
import { findTrace } from "../viewer/open_run.ts";

const SHOWN_CHARACTERS = 600;
const TRACES_AT_ONCE = 4;

type Details = ShownSide & Pick<ShownCase, "input" | "expected">;

export function showCases(store: Store, rows: readonly CaseRow[]): Promise<ShownCase[]> {
  const inTurn = pLimit(TRACES_AT_ONCE);
  return Promise.all(rows.map(async (row) => {
    const read = await Promise.all(row.sides.map((side) => side && inTurn(readSide, store, side)));
    const latest = (field: "input" | "expected"): string | null =>
      read.findLast((side) => side?.[field])?.[field] ?? null;
    const sides = read.map((side) => {
      if (!side) return null;
      const { input: _input, expected: _expected, ...shown } = side;
      return shown;
    });
    return { ...row, input: latest("input"), expected: latest("expected"), sides };
  }));
}

async function readSide(store: Store, side: CaseSide): Promise<Details> {
  const { traceId, runId } = side;
  const verdict = await findTrace(store, traceId);
  const run = runId === traceId ? verdict : runId === null ? null : await findTrace(store, runId);
  const outcome = run && await readOutcome(run.trace, run.version).catch(unlessDeleted);
  const span = verdict?.trace.span(verdict.record.evaluationSpanId);
  const expected = span &&
    await readValues(() => textAt(span.attributes, EVAL.expected)).catch(unlessDeleted);
  const shown = (text: string | null | undefined): string | null =>
    text ? cutLine(text, SHOWN_CHARACTERS) : null;
  return {
    ...side,
    input: shown(run?.summary.input),
    expected: shown(expected),
    output: shown(outcome?.kind === "answer" ? outcome.text : null),
    error: shown(outcome?.kind === "failure" ? outcome.text : null),
  };
}
