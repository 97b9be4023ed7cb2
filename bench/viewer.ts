// The viewer in Chromium, against a server in a process of its own: large traces, script sizes, and
// how soon a stored span shows.
import { gzipSync } from "node:zlib";
import type { Page } from "playwright-core";
import { openBrowser } from "../tests/support/browser.ts";
import { largeJson, loopRun, nodeSpan, runSpan } from "../tests/support/graph_runs.ts";
import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { jsonSpan, spanId, toProtobuf, traceId } from "../tests/support/spans.ts";
import { type Figure, median, percentile, printFigure, timed } from "./measure.ts";
import { type JsonSpan, Traffic } from "./traffic.ts";

type Server = Awaited<ReturnType<typeof spawnServer>>;

const TURNS = 3;
const TRACES = { wide: 1, long: 2, large: 3, live: 4, formatted: 5 };
const path = (trace: number, rest = ""): string => `/traces/${traceId(trace)}${rest}`;

export async function benchViewer(): Promise<Figure[]> {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/viewer.db`);
  await using browser = await openBrowser(server.url);
  const { page } = browser;
  const small = await storeTraces(server);
  const timeline = path(TRACES.wide, "/timeline");
  const large = path(TRACES.large, "?view=update");
  const largeSpan = path(TRACES.large, `/spans/${spanId(2)}`);
  return [
    ...await scriptSizes(page, {
      list: "/",
      graph: path(TRACES.formatted),
      timeline: `${small}/timeline`,
    }),
    await timed("Graph page of a small trace, served", 200, async () => {
      await (await fetch(server.url + small)).arrayBuffer();
    }),
    await usable(page, "Small run, diagram drawn", small, ".diagram .node"),
    await usable(page, "Timeline of 50,000 spans, usable", timeline, ".span-row"),
    await scrolling(page, "Timeline of 50,000 spans", ".span-scroller"),
    await usable(page, "Run of 2,000 steps, usable", path(TRACES.long), ".step-views"),
    await scrolling(page, "Run of 2,000 steps", ".step-list"),
    await stepping(page),
    await usable(page, "Value of 5 MB on its span's page, usable", largeSpan, ".json-size"),
    await usable(page, "Value of 5 MB in a step, usable", large, ".json-row"),
    ...await searching(page),
    await scrolling(page, "Value of 5 MB, unfolded", ".value-body"),
    await liveLatency(page, server),
  ];
}

/** Gives the path of a small trace. */
async function storeTraces(server: Server): Promise<string> {
  const traffic = new Traffic(1);
  const text = traffic.prose.text(300);
  const wide = Array.from({ length: 50_000 }, (_, index) =>
    jsonSpan(TRACES.wide, index + 1, {
      parent: Math.ceil(index / 8),
      values: { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": `tool_${index % 20}` },
    }));
  const long = Array.from(
    { length: 2000 },
    (_, index) =>
      nodeSpan(TRACES.long, index + 1, { values: { "nodestep.state.before": { index, text } } }),
  );
  const large = nodeSpan(TRACES.large, 1, { values: { "nodestep.update": largeJson(5e6) } });
  const small = traffic.agentRun();
  const answer = { messages: [{ type: "ai", content: "## Answer\n\nIt has **shipped**." }] };
  const formatted = [
    nodeSpan(TRACES.formatted, 1),
    runSpan(TRACES.formatted, { "nodestep.state.after": answer }),
  ];
  const ends = [runSpan(TRACES.long), runSpan(TRACES.large)];
  const spans: JsonSpan[] = [wide, long, large, ends, small, formatted].flat();
  for (let from = 0; from < spans.length; from += 512) {
    await server.send(toProtobuf(spans.slice(from, from + 512)));
  }
  return `/traces/${small[0].traceId}`;
}

/** Gzipped, without Mermaid and the code that waits for it, which load after the page works. */
async function scriptSizes(page: Page, paths: Record<string, string>): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, path] of Object.entries(paths)) {
    await page.goto(path);
    await page.waitForSelector(name === "graph" ? ".diagram .node" : "html[data-hydrated]");
    const scripts = await page.evaluate(() =>
      performance.getEntriesByType("resource").map(({ name }) => name)
        .filter((url) => url.endsWith(".js"))
    );
    const mermaid = scripts.findIndex((url) => url.includes("/canvas-"));
    let bytes = 0;
    for (const url of mermaid < 0 ? scripts : scripts.slice(0, mermaid)) {
      bytes += gzipSync(await (await fetch(url)).bytes()).length;
    }
    figures.push({ name: `Script of the ${name} page, gzipped`, value: bytes / 1000, unit: "KB" });
  }
  return figures;
}

/** From the start of the navigation to a frame with the content in it and its script running. */
async function usable(page: Page, name: string, path: string, content: string): Promise<Figure> {
  const times: number[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    await page.goto(path, { waitUntil: "commit" });
    const ready = await page.waitForFunction(
      (content) => document.querySelector(`html[data-hydrated] ${content}`) && performance.now(),
      content,
    );
    times.push(await ready.jsonValue() as number);
  }
  return { name, value: median(times), unit: "ms" };
}

/** The time between frames at a brisk scroll. A screen at 60 Hz gives 16.7 ms at best. */
async function scrolling(page: Page, name: string, scroller: string): Promise<Figure> {
  const frames = await page.locator(scroller).first().evaluate(async (element) => {
    const times: number[] = [];
    element.scrollTop = element.scrollHeight / 3;
    for (let frame = 0; frame < 130; frame++) {
      element.scrollTop += 100;
      times.push(await new Promise<number>(requestAnimationFrame));
    }
    return times.slice(10).map((time, index) => time - times[index + 9]);
  });
  return { name: `${name}, scrolling frame, p95`, value: percentile(frames, 0.95), unit: "ms" };
}

async function stepping(page: Page): Promise<Figure> {
  const times = await page.evaluate(async () => {
    const times: number[] = [];
    const title = (): string => document.querySelector(".step-panel h2")!.textContent;
    for (let turn = 0; turn < 20; turn++) {
      const [start, before] = [performance.now(), title()];
      document.querySelector<HTMLElement>('[aria-label="Previous"]')!.click();
      do await new Promise(requestAnimationFrame); while (title() === before);
      times.push(performance.now() - start);
    }
    return times;
  });
  return { name: "Run of 2,000 steps, one step back", value: median(times), unit: "ms" };
}

async function searching(page: Page): Promise<Figure[]> {
  const search = await timed("Value of 5 MB, first search", 1, async () => {
    await page.locator(".value-search input").fill("the needle");
    await page.waitForSelector("mark[aria-current]");
  });
  await page.locator(".value-search input").fill("");
  await page.getByRole("button", { name: "Expand all" }).click();
  return [search];
}

/** From the receiver's answer to the step's row being in the page. */
async function liveLatency(page: Page, server: Server): Promise<Figure> {
  const [first, ...later] = loopRun(TRACES.live, 21).slice(0, -1);
  await server.send(toProtobuf([first]));
  await page.goto(path(TRACES.live));
  await page.waitForSelector(".diagram .node");
  const times: number[] = [];
  for (const span of later) {
    const shown = await page.evaluateHandle(() => {
      const time = Promise.withResolvers<number>();
      new MutationObserver(() => time.resolve(Date.now()))
        .observe(document.querySelector(".step-list")!, { childList: true, subtree: true });
      return time;
    });
    await server.send(toProtobuf([span]));
    const stored = Date.now();
    times.push(Math.max(0, await shown.evaluate(({ promise }) => promise) - stored));
  }
  return { name: "Stored span to open page, p95", value: percentile(times, 0.95), unit: "ms" };
}

if (import.meta.main) (await benchViewer()).forEach(printFigure);
