import type { VNode } from "preact";
import type { Experiment, Total } from "../../model/experiments/experiment.ts";
import { costSign, counted, formatCount, UNKNOWN } from "../../model/text/format.ts";
import { formatRate } from "../../model/text/amounts.ts";
import { runsAddress, tracesAddress } from "./wording.ts";

export function Unknown(): VNode {
  return <span class="faint">{UNKNOWN}</span>;
}

export function Runs({ name, runs, running, paused, resumed }: Experiment): VNode {
  const href = resumed > 0 ? runsAddress({ name }) : tracesAddress(name, "is:run");
  return (
    <>
      <a href={href}>{formatCount(runs)}</a>
      {running > 0 && <small>{formatCount(running)} running</small>}
      {paused > 0 && <small>{formatCount(paused)} paused</small>}
    </>
  );
}

export function Failures({ name, failures, failureRate }: Experiment): VNode {
  if (failures === 0) return <span class="faint">0</span>;
  return (
    <>
      <a class="failing" href={tracesAddress(name, "is:run", "status:failed")}>
        {formatCount(failures)}
      </a>
      <small>{formatRate(failureRate)}</small>
    </>
  );
}

export function PassRate({ name, evaluation }: Experiment): VNode {
  if (evaluation === null || evaluation.passRate === null) return <Unknown />;
  const { passed, failed, passRate } = evaluation;
  return (
    <>
      <span class="pass-rate">
        <svg viewBox="0 0 100 6" preserveAspectRatio="none" aria-hidden="true">
          <rect class="failed" width="100" height="6" />
          <rect class="passed" width={passRate * 100} height="6" />
        </svg>
        <span>{formatRate(passRate)}</span>
      </span>
      <small>
        <a href={tracesAddress(name, "eval:passed")}>{formatCount(passed)} passed</a>
        {" · "}
        <a href={tracesAddress(name, "eval:failed")}>{formatCount(failed)} failed</a>
      </small>
    </>
  );
}

/** An amount that says so when it is a lower bound or not known at all. */
export function Amount(
  { of, part, format }: { of: Total; part: "total" | "perRun"; format(amount: number): string },
): VNode {
  const { partialRuns, isUpperBound, [part]: amount } = of;
  const sign = costSign({ costPartial: partialRuns > 0, costUpperBound: isUpperBound });
  if (partialRuns === 0) {
    return amount === null ? <Unknown /> : <span>{sign + format(amount)}</span>;
  }
  const title = `Not known for some model calls of ${counted(partialRuns, "run")}`;
  if (amount === null) return <span class="faint" title={title}>unknown</span>;
  return <span title={title}>{sign + format(amount)}</span>;
}
