import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import { type ChartData, formatterOf, isDaily } from "./chart_data.ts";
import { joinSearch } from "../../model/search/terms.ts";
import { listAddress } from "../../model/views/addresses.ts";
import { withBase } from "../../model/views/site.ts";

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
);

/** A canvas knows nothing of style sheets, so the chart is drawn anew when the theme changes. */
export function drawChart(canvas: HTMLCanvasElement, data: ChartData): void {
  let chart = new Chart(canvas, configurationOf(canvas, data));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    chart.destroy();
    chart = new Chart(canvas, configurationOf(canvas, data));
  });
}

function configurationOf(canvas: HTMLCanvasElement, data: ChartData): ChartConfiguration {
  const { type, unit, stepMs, bars, series } = data;
  const colorOf = (token: string): string => {
    canvas.style.color = `var(--${token})`;
    return getComputedStyle(canvas).color;
  };
  const format = formatterOf(unit);
  const starts = bars.map(([start]) => new Date(start));
  const font = { family: getComputedStyle(canvas).fontFamily, size: 11 };
  const ticks = { color: colorOf("text-faint"), font };
  const stacked = type === "bar";
  const labels = starts.map(timeFormat(stepMs, stepMs * bars.length, false));
  return {
    type,
    data: {
      labels,
      datasets: series.map(({ name, color, values }, at) => ({
        label: name,
        data: values,
        backgroundColor: colorOf(color),
        borderColor: colorOf(color),
        borderWidth: stacked ? 0 : 1.5,
        borderDash: at > 0 ? [4, 3] : [],
        pointRadius: 1.5,
        spanGaps: false,
        maxBarThickness: 32,
        categoryPercentage: 1,
        barPercentage: 0.8,
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: {
          stacked,
          // Where several bars have one date, it stands under the first bar of that day.
          afterBuildTicks(axis): void {
            axis.ticks = axis.ticks.filter(({ value: at }) =>
              at > 0 ? labels[at] !== labels[at - 1] : labels[0] !== labels[1]
            );
          },
          grid: { display: false },
          border: { color: colorOf("border-strong") },
          ticks: { ...ticks, maxRotation: 0, maxTicksLimit: 8, autoSkipPadding: 10 },
        },
        y: {
          stacked,
          beginAtZero: true,
          grid: { color: colorOf("border") },
          border: { display: false },
          ticks: {
            ...ticks,
            maxTicksLimit: 5,
            precision: unit === "count" || unit === "tokens" ? 0 : undefined,
            callback: (value) => value === 0 ? "0" : format(value as number),
          },
        },
      },
      plugins: {
        tooltip: {
          titleFont: { ...font, weight: 600 },
          bodyFont: font,
          boxPadding: 4,
          callbacks: {
            title: ([{ dataIndex }]) => timeFormat(stepMs, 0, true)(starts[dataIndex]),
            label({ datasetIndex, dataIndex, raw }): string {
              const { name, partial } = series[datasetIndex];
              const bound = partial?.includes(dataIndex) ? "≥ " : "";
              return `${name}: ${raw === null ? "none" : bound + format(raw as number)}`;
            },
          },
        },
      },
      onHover: (_, [active]) => void (canvas.style.cursor = active ? "pointer" : ""),
      onClick({ native }, [active], chart): void {
        if (!active) return;
        // A click on one part of a stacked bar means that part, and one beside it the whole bar.
        const [part] = chart.getElementsAtEventForMode(
          native!,
          "point",
          { intersect: true },
          false,
        );
        const term = (series.length === 1 ? series[0] : series[part?.datasetIndex])?.term;
        const address = listAddress(joinSearch(term, bars[active.index][1]));
        const { ctrlKey, metaKey } = native as MouseEvent;
        if (ctrlKey || metaKey) open(withBase(address));
        else location.assign(withBase(address));
      },
    },
  };
}

/**
 * Formats a time. An axis label has only the parts that tell the bars apart, and a tooltip has them
 * all.
 */
function timeFormat(stepMs: number, lengthMs: number, isWhole: boolean): (time: Date) => string {
  const day = { month: "short", day: "numeric" } as const;
  const clock = {
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    second: stepMs < 60_000 ? "2-digit" : undefined,
  } as const;
  const options: Intl.DateTimeFormatOptions = isDaily(stepMs)
    ? { ...day, year: isWhole || lengthMs > 3e10 ? "numeric" : undefined, timeZone: "UTC" }
    : isWhole
    ? { ...day, ...clock }
    : isDaily(lengthMs / 3)
    ? day
    : clock;
  const format = new Intl.DateTimeFormat(undefined, {
    ...options,
    timeZoneName: isWhole ? "short" : undefined,
  });
  return (time) => format.format(time);
}
