import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { agentRun, pages } from "./support/agent_runs.ts";
import { MAIN, runCli, succeed } from "./support/process.ts";
import { SAMPLES } from "./support/samples.ts";
import { JSON_TYPE, startServer, tempFolder } from "./support/server.ts";
import { toRequest } from "./support/spans.ts";

const cwd = fileURLToPath(new URL("nodestep/", SAMPLES));

async function cli(...args: string[]) {
  const { code, stdout, stderr } = await runCli(args, { cwd });
  assert.deepEqual({ code, stderr }, { code: 0, stderr: "" });
  return stdout;
}

async function refusal(...args: string[]) {
  const { code, stdout, stderr } = await runCli(args, { cwd });
  assert.deepEqual({ code, stdout }, { code: 1, stdout: "" });
  return stderr;
}

/** Runs the command that an answer names for a purpose. */
function follow(answer: string, purpose: string) {
  const line = answer.split("\n").find((line) => line.startsWith(purpose));
  assert.ok(line, `no "${purpose}" in:\n${answer}`);
  const words = line.split(" nodeartifact ")[1].match(/'[^']*'|\S+/g)!;
  return cli(...words.map((word) => word.replace(/^'|'$/g, "")));
}

function writeRun(path: string, ...run: Parameters<typeof agentRun>) {
  Deno.writeTextFileSync(path, `${JSON.stringify(toRequest(agentRun(...run), {}))}\n`);
  return path;
}

Deno.test("the commands lead from a server's list to the prompt behind a failure", async () => {
  await using server = await startServer();
  for (const name of ["failed", "order", "tool-error"]) {
    await server.sendSample(`nodestep/${name}.jsonl`);
  }
  const list = await cli("list", "--limit", "2", "--server", server.url);
  assert.match(list, /^7e596344 +failed .* Refund order A-9999\.\n {2}error: ValueError/m);
  assert.match(await follow(list, "Older"), /Where is order A-1001/);

  const errors = await follow(list, "An error's cause");
  assert.match(errors, /^Cause: ValueError: no order A-9999\n {2}in +tool refund_order/);
  assert.match(errors, /under +run agent › step 2 act\n +arguments +\{"order_id": "A-9999"/);
  assert.match(
    await follow(errors, "The prompt behind it"),
    /prompt:\n {2}user: Refund order A-9999\./,
  );

  const onFile = await cli("errors", "7e596344", "failed.jsonl");
  assert.equal(onFile.replaceAll("failed.jsonl", `--server ${server.url}`), errors);
});

Deno.test("show gives a call tree, and opens a step and a part of it", async () => {
  const tree = await cli("show", "tool-error.jsonl");
  assert.match(tree, /^Answer: A-1003 is packed/m);
  assert.match(tree, /^b45f3893 {6}tool check_stock\(item: "lamp"\) .*FAILED: ConnectionError/m);
  assert.ok(tree.split("\n").length < 20);
  const step = await cli("show", "D833", "--step", "2", "--file", "tool-error.jsonl");
  assert.match(step, /^8643c7c8 {2}step 2 act/);
  assert.match(await follow(step, "All of the update"), /"tool_call_id": "call_2"/);
});

Deno.test("errors tells a failure that a run recovered from, and groups those of many runs", async () => {
  assert.match(
    await cli("errors", "tool-error.jsonl"),
    /^Handled: ConnectionError[^]*went on without failing/,
  );
  const { groups } = JSON.parse(await cli("errors", ".", "--json"));
  assert.deepEqual(groups.map(({ count, failed }: Record<string, number>) => [count, failed]), [[
    1,
    1,
  ], [1, 0]]);
});

Deno.test("errors that differ only in a number are one, unless it is an HTTP status", async () => {
  using folder = tempFolder();
  ["No order 17", "No order A-204", "HTTP 429", "HTTP 500"].forEach((error, at) =>
    writeRun(`${folder.path}/${at}.jsonl`, at + 1, { turns: [[{ name: "find", error }]] })
  );
  const { groups } = JSON.parse(await cli("errors", folder.path, "--json"));
  assert.deepEqual(groups.map(({ count }: { count: number }) => count), [2, 1, 1]);
});

Deno.test("show gives the latest notes, and a tool's result without its wrapper", async () => {
  await using server = await startServer();
  await server.sendSample("nodestep/order.jsonl");
  const { trace, calls } = await server.json("/api/v1/explorer/show");
  for (let score = 0; score < 6; score++) {
    const createdAt = `2026-01-15T10:0${score}:00Z`;
    const note = { name: "tone", score, comment: "Too\nshort", spanId: calls[0].spanId, createdAt };
    const init = { method: "POST", headers: JSON_TYPE, body: JSON.stringify(note) };
    await (await fetch(`${server.url}/api/v1/traces/${trace.traceId}/notes`, init)).text();
  }
  const tree = await cli("show", "--server", server.url);
  const first = `  span ${calls[0].shortId} · tone · score 1 · Too short`;
  assert.ok(tree.includes(`Notes (the latest 5 of 6):\n${first}\n`), tree);
  assert.match(tree, /tool get_order_status.* → shipped$/m);
});

Deno.test("the API refuses an argument that it does not know", async () => {
  await using server = await startServer();
  const response = await fetch(`${server.url}/api/v1/explorer/search?q=refund`);
  assert.equal(response.status, 400);
  assert.match((await response.json()).message, /no argument "q"\. Use query,/);
});

Deno.test("a command says what is wrong with the token or the connection", async () => {
  await using server = await startServer({ token: "secret" });
  const withToken = (token: string, ...args: string[]) =>
    runCli([...args, "--server", server.url], { cwd, env: { NODEARTIFACT_TOKEN: token } });
  assert.equal((await withToken("secret\r", "import", "order.jsonl")).code, 0);
  assert.match((await withToken("“secret”", "list")).stderr, /TOKEN can hold only ASCII/);
  await server.stop();
  assert.match((await withToken("secret", "list")).stderr, /\(Connection refused\)/);
});

Deno.test("search takes filters, excluded terms and phrases, and links to the match", async () => {
  const { traces } = JSON.parse(
    await cli("search", "refund", "-status:completed", "-paused", "./", "--json"),
  );
  assert.deepEqual(traces.map(({ shortId }: { shortId: string }) => shortId), ["7e596344"]);
  const nothing = await cli("search", "stock service did", "./");
  const found = await follow(nothing, "Inside its messages");
  assert.match(await follow(found, "The match"), /^b45f3893 {2}tool check_stock/);
  assert.match(await cli("search", "modle:gpt", "./"), /model:/);
  assert.match(await refusal("search", "status:broken", "./"), /status: takes/);
  assert.match(await refusal("search", "refund", "--jsno", "./"), /unknown option '--jsno'/);
});

Deno.test("diff compares a run with the one that it edits", async () => {
  const diff = await cli("diff", "5a84", "edited.jsonl");
  assert.match(diff, /^A {2}49b77e89.*\nB {2}5a846d9b/);
  assert.match(
    diff,
    /prompt:\n {2}~ message 3 \(user\): Show sales by \[-store-\]\{\+region\+\}\./,
  );
  assert.match(diff, /^Tokens out +21 → 17 +−4, −19%/m);
});

Deno.test("diff tells two files apart even when their traces have the same ids", async () => {
  using folder = tempFolder();
  const a = writeRun(`${folder.path}/a run.jsonl`, 1, { turns: pages(2) });
  const b = writeRun(`${folder.path}/b.jsonl`, 1, { turns: pages(2, (page) => `Leaf ${page}`) });
  const diff = await cli("diff", a, b);
  assert.match(diff, /^First divergence, row 5: tool read/m);
  assert.match(await follow(diff, "This span in B"), /result:\n {2}Leaf 0/);
  assert.match(await follow(diff, "Next difference"), /^Row 8: step act/m);
  assert.match(await cli("diff", a, a), /The runs did the same/);
  assert.match(
    await refusal("diff", a, "edited.jsonl"),
    /edited\.jsonl holds several runs.*\n {2}5a846d9b/,
  );
});

Deno.test("two real LangGraph runs with a sub-agent do not diverge", async () => {
  await using server = await startServer();
  const example = fileURLToPath(new URL("../examples/sub_agent.ts", import.meta.url));
  const options = { env: { OTLP_ENDPOINT: server.url } };
  await Promise.all([1, 2].map(() => succeed([Deno.execPath(), "run", "-Aq", example], options)));
  const { divergence, hasContent, counts } = JSON.parse(
    await cli("diff", "--json", "--server", server.url),
  );
  assert.deepEqual([divergence, hasContent, counts.same > 10], [null, true, true]);
});

Deno.test("a wrong id, step or file is refused with its cause, and a shared prefix with the choices", async () => {
  const [shared, ...others] = await Promise.all([
    refusal("show", "5", "."),
    refusal("show", "ffff", "order.jsonl"),
    refusal("show", "order.jsonl", "--step", "9"),
    refusal("show", "gone.jsonl"),
    refusal("list", "README.md"),
    refusal("list", "status:failed"),
    refusal("errors", "status:failed"),
  ]);
  assert.match(shared, /Several trace ids start with 5:\n {2}57911db9 .*\n {2}5a846d9b /);
  [
    /No trace id starts with "ffff"/,
    /the run has 3 steps/,
    /gone\.jsonl/,
    /no traces in README\.md/,
    /use nodeartifact search/,
    /after --query/,
  ]
    .forEach((expected, index) => assert.match(others[index], expected));
});

Deno.test("no control character of a span reaches the terminal, and JSON loses none", async () => {
  using folder = tempFolder();
  const loud = "red\x1b[31m\x1b]0;title\x07\x9b2J\r\u202e\x7f";
  const turns = [[{ name: loud, args: { [loud]: loud }, error: loud }]];
  const a = writeRun(`${folder.path}/a.jsonl`, 1, { question: loud, answer: loud, turns });
  const outputs = await Promise.all([
    cli("show", a, "--json"),
    cli("list", a),
    cli("show", a),
    cli("errors", a),
    cli("diff", a, "order.jsonl"),
  ]);
  for (const output of outputs) {
    assert.match(output, /red/);
    assert.doesNotMatch(output, /[^\P{Cc}\n]|\u202e/u);
  }
  assert.equal(JSON.parse(outputs[0]).answer.text, loud);
});

Deno.test("a long run is short by default, and a reader that closes the pipe causes no noise", async () => {
  using folder = tempFolder();
  const path = writeRun(`${folder.path}/long.jsonl`, 1, { turns: pages(300), history: 1 });
  const first = await cli("show", path);
  assert.ok(first.split("\n").length < 75);
  assert.match(await follow(first, "1,143 more calls"), /read\(page: 15\)/);
  const shorter = writeRun(`${folder.path}/shorter.jsonl`, 1, { turns: pages(40), history: 1 });
  assert.match(
    await follow(await cli("show", shorter), "All 163 calls"),
    /page: 0\)[^]*page: 39\)/,
  );

  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", "--quiet", MAIN, "show", path, "--full", "--json"],
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  for await (const _ of child.stdout) break;
  assert.equal(await new Response(child.stderr).text(), "");
  assert.equal((await child.status).code, 0);
});

Deno.test("each command's help has examples, and that of search has the syntax", async () => {
  const commands = ["search", "list", "show", "errors", "diff", "mcp"];
  const helps = await Promise.all(commands.map((command) => cli(command, "--help")));
  helps.forEach((help, at) =>
    assert.match(help, new RegExp(`Examples:\n {2}nodeartifact ${commands[at]}`))
  );
  assert.match(helps[0], /Syntax:\n[^]*\n {2}tool:/);
});
