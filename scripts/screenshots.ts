// Writes docs/images/ from a real server in Chromium. Run `deno task bundle` first.
import { fileURLToPath } from "node:url";
import { openBrowser } from "../tests/support/browser.ts";
import { SAMPLES } from "../tests/support/samples.ts";
import { startServer } from "../tests/support/server.ts";
import { runSupportDesk } from "./support_desk.ts";

const IMAGES = new URL("../docs/images/", import.meta.url);
const SAMPLE_RUNS = ["order", "approval", "stopped", "edited", "tool-error", "failed", "subagent"];

await using server = await startServer();
await runSupportDesk(server.url);
const { traces: [{ traceId }] } = await server.json("/api/v1/traces");
for (const name of SAMPLE_RUNS) await server.sendSample(new URL(`nodestep/${name}.jsonl`, SAMPLES));

await using browser = await openBrowser(server.url, { reducedMotion: "reduce" });
const { page } = browser;

async function capture(name: string, path: string, content: string, height: number): Promise<void> {
  await page.setViewportSize({ width: 1440, height });
  await page.emulateMedia({ colorScheme: name.endsWith("dark") ? "dark" : "light" });
  await browser.visit(path);
  await page.waitForSelector(content);
  if (name.startsWith("graph")) {
    await page.click(".call > summary");
    await page.waitForSelector(".call .message");
    await page.mouse.move(0, 0);
  }
  await page.screenshot({ path: fileURLToPath(new URL(`${name}.png`, IMAGES)) });
  console.log(`docs/images/${name}.png`);
}

await capture("graph", `/traces/${traceId}`, ".diagram .node", 810);
await capture("graph-dark", `/traces/${traceId}`, ".diagram .node", 810);
await capture("timeline", `/traces/${traceId}/timeline`, ".span-row", 760);
await capture("list", "/", "table", 590);
