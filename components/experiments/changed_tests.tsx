import type { VNode } from "preact";
import type { TestChange, TestChanges, TestResult } from "../../model/experiments/test_changes.ts";
import { counted, formatCount } from "../../model/text/format.ts";
import { Fold } from "../span/fold.tsx";
import { StatusIcon } from "../status.tsx";
import { formatScore } from "./wording.ts";

const OPEN_ROWS = 6;

/** The tests that pass in only one of two experiments. */
export function ChangedTests(
  { tests: { shared, broken, fixed, changes }, a, b }: { tests: TestChanges; a: string; b: string },
): VNode {
  const left = broken + fixed - changes.length;
  return (
    <section class="experiment-section">
      <h2>
        Tests that changed
        <span class="faint">
          {formatCount(broken)} broken and {formatCount(fixed)} fixed, of {counted(shared, "test")}
          {" "}
          in both
          {left > 0 && `. ${formatCount(left)} are not shown`}
        </span>
      </h2>
      {changes.length > 0 && <Changes changes={changes.slice(0, OPEN_ROWS)} a={a} b={b} />}
      {changes.length > OPEN_ROWS && (
        <Fold title={counted(changes.length - OPEN_ROWS, "more test")}>
          <Changes changes={changes.slice(OPEN_ROWS)} a={a} b={b} />
        </Fold>
      )}
    </section>
  );
}

function Changes({ changes, a, b }: { changes: TestChange[]; a: string; b: string }): VNode {
  return (
    <table class="table panel figure-table" aria-label="Tests that changed">
      <thead>
        <tr>
          <th scope="col">Test</th>
          <th scope="col" class="truncate">{a}</th>
          <th scope="col" class="truncate">{b}</th>
          <th scope="col" class="number">Runs</th>
        </tr>
      </thead>
      <tbody>
        {changes.map(({ testId, a, b }) => (
          <tr key={testId}>
            <th scope="row">{testId}</th>
            <td>
              <Result {...a} />
            </td>
            <td>
              <Result {...b} />
            </td>
            <td class="number">
              {a.runId && b.runId && (
                <a class="link" href={`/compare?a=${a.runId}&b=${b.runId}`}>Compare</a>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Result({ passed, score, traceId, runId }: TestResult): VNode {
  const status = passed ? "completed" : "failed";
  return (
    <>
      <a class="status" data-status={status} href={`/traces/${runId ?? traceId}`}>
        <StatusIcon status={status} />
        {passed ? "Passed" : "Failed"}
      </a>
      {score !== null && (
        <small>
          <a href={`/traces/${traceId}`} title="The verdict">score {formatScore(score)}</a>
        </small>
      )}
    </>
  );
}
