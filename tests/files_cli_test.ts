import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { gunzipSync, gzipSync } from "node:zlib";
import { exported, lines } from "./support/files.ts";
import { runCli } from "./support/process.ts";
import { startServer, tempFolder } from "./support/server.ts";
import { jsonSpan, toProtobuf, toRequest, traceId } from "./support/spans.ts";
import { allRecords } from "./support/store.ts";

const run = (trace: number) => lines(toRequest([jsonSpan(trace, 1)]));

/** Stands in front of a server, or for another program. */
function serve(handler: (req: Request) => Response | Promise<Response>) {
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    handler,
  );
  return Object.assign(server, { url: `http://127.0.0.1:${server.addr.port}` });
}

Deno.test("import takes a folder by content, reports a broken line, and exits with 1", async () => {
  await using server = await startServer();
  using folder = tempFolder();
  const write = (name: string, content: string | Uint8Array) =>
    Deno.writeFile(`${folder.path}/${name}`, new Blob([content as BlobPart]).stream());
  for (const name of ["inner", ".git"]) await Deno.mkdir(`${folder.path}/${name}`);
  await write("a.jsonl", `${run(1)}${run(9).slice(0, 60)}\n${run(2)}`);
  await write("inner/wrong name.txt", gzipSync(toProtobuf([jsonSpan(3, 1)])));
  await write("README\x1b[2J.md", "# Traces\n");
  await write(".git/hidden.jsonl", run(4));
  await Deno.symlink(folder.path, `${folder.path}/inner/circle`);

  const result = await runCli(["import", ".", "--server", server.url], { cwd: folder.path });
  assert.deepEqual(result, {
    code: 1,
    stderr: "a.jsonl:2: the JSON that starts here is cut short\n",
    stdout: "Skipped 1 file with no traces: README[2J.md\n" +
      `Imported 3 spans from 2 files, with 1 problem.\n${server.url}/\n`,
  });
  assert.equal((await allRecords(server.store)).length, 3);
});

Deno.test("import sends standard input again, with its token, when the server answers 503", async () => {
  await using server = await startServer();
  const sent: string[] = [];
  await using proxy = serve(async (req) => {
    const body = await req.bytes();
    // Deno's server would read a chunked body ahead without limit.
    const seen = `${req.headers.get("authorization")} ${req.headers.get("content-length")}`;
    if (body.length > 0 && sent.push(seen) === 1) return new Response(null, { status: 503 });
    const headers = { "content-type": req.headers.get("content-type")! };
    return await fetch(server.url + new URL(req.url).pathname, { method: "POST", headers, body });
  });
  const input = run(1) + "\n".repeat(600_000);
  const env = { NODEARTIFACT_TOKEN: "secret" };
  const { code, stdout } = await runCli(["import", "-", "--server", proxy.url], { env }, input);
  assert.equal(stdout, `Imported 1 span from 1 file.\n${proxy.url}/traces/${traceId(1)}\n`);
  assert.equal(code, 0);
  assert.deepEqual(sent, Array(2).fill(`Bearer secret ${input.length}`));
});

Deno.test("import says when there is no such file, another program answers, or none does", async () => {
  using folder = tempFolder();
  const file = `${folder.path}/a.jsonl`;
  await Deno.writeTextFile(file, run(1));
  let received = "";
  const other = serve(async (req) => new Response(`<html>${received += await req.text()}`));
  const fails = async (path: string, message: RegExp) => {
    const { code, stderr } = await runCli(["import", path, "--server", other.url]);
    assert.match(stderr, message);
    assert.equal(code, 1);
  };
  await fails(`${file}x`, /Cannot read .*a.jsonlx: there is no such file or folder/);
  await fails(file, /is not a nodeartifact server/);
  assert.equal(received, "");
  await other.shutdown();
  await fails(file, /Cannot reach a server .* --database/);
});

Deno.test("import and export work on a database, beside the server that has it open", async () => {
  await using server = await startServer();
  using folder = tempFolder();
  const options = { cwd: folder.path };
  const place = ["--database", server.database];
  await Deno.writeTextFile(`${folder.path}/a.jsonl`, run(1) + run(2));
  assert.equal((await runCli(["import", "a.jsonl", ...place], options)).code, 0);
  const all = await exported(server.url);
  assert.equal(all.trim().split("\n").length, 2);

  assert.equal((await runCli(["export", "-o", "all.gz", ...place], options)).code, 0);
  assert.equal(gunzipSync(await Deno.readFile(`${folder.path}/all.gz`)).toString(), all);
  assert.match(
    (await runCli(["export", "-o", server.database, ...place])).stderr,
    /is the database/,
  );
  const missing = await runCli(["export", "--database", "none.db"], options);
  assert.match(missing.stderr, /There is no database at none.db/);
  assert.equal(existsSync(`${folder.path}/none.db`), false);
});

Deno.test("export writes a trace, a thread or a search to standard output", async () => {
  await using server = await startServer();
  const values = { "gen_ai.conversation.id": "t" };
  await server.send(toProtobuf([jsonSpan(1, 1, { values, name: "wanted" }), jsonSpan(16, 1)]));
  const stdout = await exported(server.url, `trace=${traceId(1)}`);
  for (const args of [["0".repeat(31)], ["--thread", "t"], ["--search", "wanted"]]) {
    const result = await runCli(["export", ...args, "--server", server.url]);
    assert.deepEqual(result, { code: 0, stdout, stderr: "" });
  }
});

Deno.test("an export that breaks off fails, and leaves the earlier file as it was", async () => {
  await using server = await startServer();
  using folder = tempFolder();
  const values = { text: "a".repeat(300_000) };
  await server.send(toProtobuf([jsonSpan(1, 1, { values }), jsonSpan(2, 2, { values })]));
  const { attachments } = server.store;
  const read = attachments.readWithoutLogs.bind(attachments);
  attachments.readWithoutLogs = (span) =>
    span.traceId === traceId(1) ? Promise.reject(new Error("expected failure")) : read(span);
  const file = `${folder.path}/out.jsonl`;
  await Deno.writeTextFile(file, "earlier");
  const { code, stderr } = await runCli(["export", "-o", file, "--server", server.url]);
  assert.match(stderr, /The export is incomplete/);
  assert.equal(code, 1);
  assert.deepEqual(readdirSync(folder.path), ["out.jsonl"]);
  assert.equal(await Deno.readTextFile(file), "earlier");
});
