import type { VNode } from "preact";
import {
  type CaseChange,
  hasPassed,
  type PairedDifference,
} from "../../model/experiments/attempts.ts";
import type { ShownCase, ShownCases, ShownSide } from "../../model/experiments/views.ts";
import { intervalText, signed, verdictWord } from "../../model/experiments/wording.ts";
import { formatScore } from "../../model/scores/score.ts";
import { counted, formatCount } from "../../model/text/format.ts";
import { compareAddress } from "../compare/address.ts";
import { Icon } from "../icons.tsx";
import { StatusIcon } from "../status.tsx";
import { casesAddress } from "./wording.ts";

const CHANGE_BADGES: Partial<Record<CaseChange, [text: string, status: string]>> = {
  broken: ["Broken", "failed"],
  unscored: ["Not scored", "paused"],
  fixed: ["Fixed", "completed"],
};

/** The cases of one or two experiments, with their outputs and scores side by side. */
export function CaseTable({ cases, names }: { cases: ShownCases; names: string[] }): VNode {
  const { rows, total, shared, changes, differences, cursor } = cases;
  const isPair = names.length > 1;
  return (
    <section class="experiment-section case-section">
      <h2>
        Cases
        <span class="faint">
          {isPair
            ? `${formatCount(changes.broken)} broken and ${formatCount(changes.fixed)} fixed, of ${
              counted(shared, "case")
            } in both`
            : `${formatCount(total)}, those that did not pass first`}
          {changes.unscored > 0 && `. A scorer failed on ${formatCount(changes.unscored)}`}
          {isPair && total > shared && `. ${formatCount(total - shared)} in only one`}
        </span>
      </h2>
      {differences.length > 0 && (
        <dl class="panel case-differences" aria-label="Paired differences">
          {differences.map((paired) => <Difference key={paired.name} {...paired} />)}
        </dl>
      )}
      <table class="table panel case-table" aria-label="Cases">
        <thead>
          <tr>
            <th scope="col">Case</th>
            {names.map((name) => <th key={name} scope="col" class="truncate">{name}</th>)}
            {isPair && <th scope="col" class="number">Change</th>}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => <Row key={row.id} row={row} names={names} />)}
        </tbody>
      </table>
      {cursor !== null && (
        <nav class="list-pages" aria-label="Pages of cases">
          <a class="button" href={casesAddress(names, cursor)} rel="next">
            {cursor ? "More cases" : `All ${counted(total, "case")}`}
            <Icon name="right" />
          </a>
        </nav>
      )}
    </section>
  );
}

function Difference(paired: PairedDifference): VNode {
  const { name, difference, verdict } = paired;
  const status = { better: "completed", worse: "failed" }[verdict as string];
  return (
    <div>
      <dt class="truncate" title={name}>{name}, case by case</dt>
      <dd>
        {verdict !== "same" && <strong>{signed(difference)}</strong>}{" "}
        <span class={status ? "badge" : "faint"} data-status={status}>{verdictWord(paired)}</span>
        <small>{verdict === "same" ? counted(paired.cases, "case") : intervalText(paired)}</small>
      </dd>
    </div>
  );
}

function Row({ row, names }: { row: ShownCase; names: string[] }): VNode {
  const { id, input, expected, change, sides } = row;
  const [a, b] = sides.map((side) => side?.runId);
  const badge = change && CHANGE_BADGES[change];
  return (
    <tr>
      <th scope="row">
        <span class="case-id mono truncate" title={id}>{id}</span>
        {input !== null && <p class="case-text" dir="auto">{input}</p>}
        {expected !== null && (
          <p class="case-text muted" dir="auto">
            <span class="faint">Expected</span> {expected}
          </p>
        )}
      </th>
      {sides.map((side, at) => (
        <td key={at} data-label={names[at]}>
          {side ? <Side {...side} /> : <span class="faint">Not run</span>}
        </td>
      ))}
      {names.length > 1 && (
        <td class="number case-change">
          {badge && <span class="badge" data-status={badge[1]}>{badge[0]}</span>}
          {a && b && <a class="link" href={compareAddress({ a, b })}>Compare</a>}
        </td>
      )}
    </tr>
  );
}

function Side(side: ShownSide): VNode {
  const { attempts, passes, failures, scores, output, error, traceId, runId } = side;
  const passed = hasPassed(side);
  const status = passed === null ? "paused" : passed ? "completed" : "failed";
  const verdict = failures === attempts
    ? "Error"
    : passed === null && passes === 0
    ? "No verdict"
    : attempts > 1
    ? `${formatCount(passes)} of ${formatCount(attempts)} passed`
    : passed
    ? "Passed"
    : "Failed";
  return (
    <>
      <div class="case-verdict">
        <a class="status" data-status={status} href={`/traces/${runId ?? traceId}`}>
          <StatusIcon status={status} />
          {verdict}
        </a>
        {scores.map(({ name, score, passed, errors }) => (
          <span key={name} class={passed === false ? "case-score failing" : "case-score"}>
            {name} <strong>{score === null ? "error" : formatScore(score)}</strong>
            {score !== null && errors > 0 && `, ${counted(errors, "error")}`}
            {passed === false && <span class="visually-hidden">, not passed</span>}
          </span>
        ))}
        {runId !== traceId && <a class="link" href={`/traces/${traceId}`}>Scoring</a>}
      </div>
      {error !== null && <p class="case-text failing" dir="auto">{error}</p>}
      {output !== null && <p class="case-text" dir="auto">{output}</p>}
    </>
  );
}
