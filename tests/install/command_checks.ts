// Checks that every installed form of the command must pass.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { prepareLoad, sendLoad, STANDARD_SHAPE } from "../../bench/load.ts";
import { Traffic } from "../../bench/traffic.ts";
import { VERSION } from "../../packaging/version.ts";
import { openBrowser } from "../support/browser.ts";
import { beginPost } from "../support/http.ts";
import { run, spawnListener, succeed } from "../support/process.ts";
import { JSON_TYPE } from "../support/server.ts";
import { eventually } from "../support/wait.ts";
import { ROOT } from "./workspace.ts";

export const SAMPLE = `${ROOT}tests/samples/nodestep/order.jsonl`;

export function serve([command, ...args]: string[], options: Deno.CommandOptions) {
  return spawnListener(command, { ...options, args: [...args, "--port", "0"] });
}

/** Opens the newest trace from the list, and expects Mermaid to draw these nodes, also when shared. */
export async function checkViewer(url: string, nodes: string[]) {
  await using browser = await openBrowser(url);
  await browser.visit("/");
  await browser.page.locator('a[href^="/traces/"]').first().click();
  const { page } = browser;
  for (const hasText of nodes) await page.locator(".diagram .node", { hasText }).waitFor();
  await page.getByRole("link", { name: "Share" }).click();
  const opened = browser.context.waitForEvent("page");
  await page.getByRole("button", { name: "Preview" }).click();
  await (await opened).locator(".diagram .node", { hasText: nodes[0] }).waitFor();
}

/** Sends enough to start the compression worker, which is a separate file in the package. */
export async function checkHeavyTraffic(command: string[], options: Deno.CommandOptions) {
  const args = [...command, "serve", "--database", ":memory:"];
  await using server = await serve(args, { ...options, stderr: "piped" });
  const traffic = new Traffic(1);
  const load = prepareLoad(20_000, () => traffic.agentRun(), STANDARD_SHAPE);
  await sendLoad(`${server.url}/v1/traces`, load);
  assert.equal(await server.countSpans(), load.spans);
  await server.kill("SIGTERM");
  assert.equal(await server.readErrors(), "");
}

export async function checkStreams(command: string[], options: Deno.CommandOptions) {
  assert.equal(await succeed([...command, "--version"], options), `${VERSION}\n`);
  const listed = await succeed([...command, "list", "-"], options, readFileSync(SAMPLE, "utf8"));
  assert.match(listed, /A-1001/);
  const page = await succeed([...command, "export", "--html", SAMPLE], options);
  assert.match(await succeed([...command, "list", "-"], options, page), /A-1001/);
  const refused = await run([...command, "serve", "--port", "many"], options);
  assert.deepEqual([refused.code, refused.stdout], [1, ""]);
  assert.match(refused.stderr, /A port is a number/);
}

export async function checkMcp([command, ...args]: string[], { cwd, env }: Deno.CommandOptions) {
  const client = new Client({ name: "test", version: "1" });
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(
    new StdioClientTransport({ command, args: [...args, "mcp", SAMPLE], cwd, env }),
  );
  try {
    const { tools } = await client.listTools();
    const { name } = tools.find((tool) => tool.name.startsWith("list"))!;
    assert.match(JSON.stringify(await client.callTool({ name, arguments: {} })), /A-1001/);
    assert.deepEqual(errors, [], "standard output holds nothing but MCP");
  } finally {
    await client.close();
  }
}

/** `command` must start the launcher directly, so that the signals reach it and not npx. */
export async function checkSignals(t: Deno.TestContext, command: string[], options) {
  const endings = { SIGINT: 0, SIGTERM: 0, SIGHUP: "SIGHUP", SIGKILL: "SIGKILL" };
  for (const [signal, ending] of Object.entries(endings)) {
    await t.step(`${signal} to the launcher ends the server too`, async () => {
      await using server = await serve([...command, "serve"], options);
      const status = await server.kill(signal as Deno.Signal);
      assert.equal(status.signal ?? status.code, ending);
      await eventually(() => assert.rejects(fetch(`${server.url}/health`, { method: "HEAD" })));
    });
  }

  await t.step("Ctrl-C, which reaches both processes, lets a request finish", async () => {
    await using server = await serve([...command, "serve"], { ...options, detached: true });
    const headers = { ...JSON_TYPE, "content-length": 2, expect: "100-continue" };
    using request = await beginPost(server, "/v1/traces", headers);
    assert.equal(await request.readStatus(), 100);
    Deno.kill(-server.pid, "SIGINT");
    await eventually(async () => {
      assert.equal((await fetch(`${server.url}/health`, { method: "HEAD" })).status, 503);
    });
    await request.write("{}");
    assert.equal(await request.readStatus(), 200);
    // Signal 0 sends nothing, so this only waits.
    assert.equal((await server.kill(0 as never)).code, 0);
  });
}
