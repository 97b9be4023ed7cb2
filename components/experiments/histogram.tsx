import type { VNode } from "preact";
import type { Experiment } from "../../model/experiments/experiment.ts";
import { MEASURES } from "../../model/experiments/measures.ts";
import { type Bucket, bucketQuery } from "../../model/experiments/histogram.ts";
import { counted, formatCost, formatCount, formatMillis } from "../../model/text/format.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { Bars } from "./bars.tsx";
import { formatCompact } from "../../model/text/amounts.ts";
import { runsAddress } from "./wording.ts";

const TICKS = 5;

export const CHARTS = {
  duration: {
    title: "Duration",
    noun: "run",
    format: (ms: number): string =>
      ms === 0 ? "0" : formatMillis(ms).replace(/[\d.]+/, (digits) => `${+digits}`),
  },
  score: { title: "Score", noun: "evaluation", format: String },
  tokens: { title: "Tokens", noun: "run", format: formatCompact },
  cost: { title: "Cost", noun: "run", format: (dollars: number): string => formatCost(dollars) },
};

interface Props {
  experiment: Experiment;
  measure: keyof typeof CHARTS;
  buckets: Bucket[];
  /** The share of all values that a bar of full height stands for. */
  top: number;
}

function sizeOf(buckets: readonly Bucket[]): number {
  return buckets.reduce((sum, { count }) => sum + count, 0);
}

/** The share of the values that the fullest bucket has. */
export function topShare(buckets: readonly Bucket[]): number {
  return Math.max(0, ...buckets.map(({ count }) => count)) / (sizeOf(buckets) || 1);
}

/**
 * A search matches single traces, so it cannot find a resumed run by the sum of its traces. Such
 * experiments link to their own list of runs.
 */
function bucketAddress({ experiment: { name, resumed }, measure }: Props, bucket: Bucket): string {
  return resumed > 0 && measure !== "score"
    ? runsAddress({ name, within: { measure, from: bucket.from, to: bucket.to } })
    : listAddress(bucketQuery(name, MEASURES[measure], bucket));
}

function BucketBars(props: Props & { small?: boolean }): VNode {
  const { experiment: { name }, measure, buckets, top, small } = props;
  const { title, noun, format } = CHARTS[measure];
  const full = sizeOf(buckets) * top;
  const bars = buckets.map((bucket) => {
    const { from, to, count, failed } = bucket;
    if (count === 0) return null;
    const failures = failed > 0 ? `, ${formatCount(failed)} failed` : "";
    return {
      href: bucketAddress(props, bucket),
      label: `${format(from)} to ${format(to)}: ${counted(count, noun)}${failures}`,
      height: count / full,
      failed: failed / count,
    };
  });
  return <Bars label={`${title} in ${name}`} bars={bars} small={small} />;
}

/** How a measure is spread. Each bar links to its traces. */
export function Histogram(props: Props): VNode {
  const { buckets, measure } = props;
  if (sizeOf(buckets) === 0) return <p class="chart-empty faint">Not wholly known for any run</p>;
  const every = Math.ceil(buckets.length / TICKS);
  // A label needs room on its right.
  const hasTick = (at: number): boolean => at % every === 0 && buckets.length - at > every * 0.7;
  return (
    <>
      <BucketBars {...props} />
      <div class="chart-axis" aria-hidden="true">
        {buckets.map(({ from }, at) => (
          <span key={from}>{hasTick(at) && <span>{CHARTS[measure].format(from)}</span>}</span>
        ))}
      </div>
    </>
  );
}

export function Sparkline({ experiment, buckets }: Pick<Props, "experiment" | "buckets">): VNode {
  return (
    <BucketBars {...{ experiment, buckets }} measure="duration" top={topShare(buckets)} small />
  );
}
