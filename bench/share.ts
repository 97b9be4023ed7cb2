// Making a shared file of a long run, and opening it from disk.
import { agentRun, pages } from "../tests/support/agent_runs.ts";
import { spawnServer } from "../tests/support/process.ts";
import { tempFolder } from "../tests/support/server.ts";
import { openOffline, shared } from "../tests/support/shared_files.ts";
import { toProtobuf, traceId } from "../tests/support/spans.ts";
import { type Figure, median, printFigure, timed } from "./measure.ts";
import { Prose } from "./prose.ts";

const TURNS = 3;

export async function benchShare(seed: number): Promise<Figure[]> {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/share.db`);
  const prose = new Prose(seed);
  const system = prose.text(5000).slice(0, 20_000);
  const turns = pages(60, () => prose.text(200));
  await server.send(toProtobuf(agentRun(1, { system, turns, history: Infinity })));
  const traces = [traceId(1)];
  const masks = ["Ann Lee", "ann@example.com", "A-1001"];
  const { html } = await shared(server.url, { traces });
  const figures = [
    { name: "The file of 60 turns with a 20 KB prompt", value: html.length / 1000, unit: "KB" },
    await timed("Make it", TURNS, () => shared(server.url, { traces })),
    await timed("Make it with three masks", TURNS, () => shared(server.url, { traces, masks })),
  ];

  await using browser = await openOffline();
  const { page } = browser;
  const session = await browser.context.newCDPSession(page);
  const [times, busy]: number[][] = [[], []];
  for (let turn = 0; turn < TURNS; turn++) {
    await session.send("Performance.enable", { timeDomain: "threadTicks" });
    await browser.open(html);
    await page.locator(".diagram .node").first().waitFor();
    times.push(await page.evaluate(() => performance.now()));
    const { metrics } = await session.send("Performance.getMetrics");
    busy.push(1000 * metrics.find(({ name }) => name === "TaskDuration")!.value);
    await session.send("Performance.disable");
  }
  return [
    ...figures,
    { name: "Open it, until its graph is drawn", value: median(times), unit: "ms" },
    { name: "Of that, processor time on the page's thread", value: median(busy), unit: "ms" },
  ];
}

if (import.meta.main) (await benchShare(1)).forEach(printFigure);
