import assert from "node:assert/strict";
import { request } from "node:http";
import { DatabaseSync } from "node:sqlite";
import { runCli, spawnServer } from "./support/process.ts";
import { startServer, tempFolder } from "./support/server.ts";

async function assertRefused(flags, message) {
  const { code, stdout, stderr } = await runCli(["serve", "--port=0", ...flags]);
  assert.deepEqual([code, stdout, stderr.trim().split("\n").length], [1, "", 1], stderr);
  assert.match(stderr, message);
}

async function writeKvFile(path, key, value) {
  const kv = await Deno.openKv(path);
  await kv.set(key, value);
  kv.close();
}

Deno.test("a new database is its owner's alone, and SIGINT ends the server cleanly", async () => {
  using folder = tempFolder();
  await using server = await spawnServer(`${folder.path}/new.db`);
  await server.sendSample("nodestep/order.jsonl");
  const modes = [...Deno.readDirSync(folder.path)].map(({ name }) =>
    Deno.statSync(`${folder.path}/${name}`).mode & 0o777
  );
  assert.deepEqual(modes, [0o600, 0o600, 0o600]);
  assert.equal((await server.kill("SIGINT")).code, 0);
});

Deno.test("an empty variable counts as one that is not set", async () => {
  using folder = tempFolder();
  const env = { NODEARTIFACT_HOST: "", NODEARTIFACT_RETENTION: "" };
  await using server = await spawnServer(`${folder.path}/new.db`, [], env);
  assert.equal(new URL(server.url).hostname, "127.0.0.1");
});

Deno.test("a busy port gets one line and exit code 1", async () => {
  await using server = await startServer();
  await assertRefused(
    ["--port", new URL(server.url).port, "--database", server.database],
    /port is in use/,
  );
});

Deno.test("a newer or foreign database is refused and left as it was", async () => {
  using folder = tempFolder();
  const makers = [
    [(path) => Deno.writeTextFileSync(path, "notes ".repeat(50)), /not a database/],
    [(path) => {
      const database = new DatabaseSync(path);
      database.exec("create table spans (id)");
      database.close();
    }, /another program's SQLite file/],
    [(path) => writeKvFile(path, ["users", 1], "someone"), /another program's data/],
    [
      (path) => writeKvFile(path, ["format"], { product: "nodeartifact", version: 99 }),
      /format 99.*Upgrade/,
    ],
  ];
  await Promise.all(makers.map(async ([make, message], index) => {
    const path = `${folder.path}/${index}.db`;
    await make(path);
    const before = Deno.readFileSync(path);
    await assertRefused(["--database", path], message);
    assert.deepEqual(Deno.readFileSync(path), before);
  }));
  await assertRefused(["--database", `${folder.path}/missing/a.db`], /its folder does not exist/);
  await assertRefused(["--database", folder.path], /not a file/);
});

Deno.test("only the server's own and allowed host names are answered, except at /health", async () => {
  await using server = await startServer({
    allowedHosts: ["traces.test", "proxy.test:8443", "[fd00::1]"],
  });
  const statusFor = (host, path = "/api/v1/traces") =>
    new Promise((resolve, reject) => {
      request(server.url + path, { headers: { host }, agent: false }, (response) => {
        response.resume().on("end", () => resolve(response.statusCode));
      }).on("error", reject).end();
    });
  for (
    const host of [
      "LOCALHOST:1",
      "[::1]:4",
      "127.0.0.1",
      "Traces.Test:9",
      "proxy.test:8443",
      "[FD00::1]",
    ]
  ) {
    assert.equal(await statusFor(host), 200, host);
  }
  for (const host of ["other.test", "proxy.test", "localhost.other.test", "x.traces.test"]) {
    assert.equal(await statusFor(host), 400, host);
  }
  assert.equal(await statusFor("other.test", "/health"), 200);
  for (const host of ["a b", "[x", "localhost:99999"]) {
    for (const path of ["/", "/health"]) assert.equal(await statusFor(host, path), 400, host);
  }
  await assertRefused(
    ["--database", server.database, "--allowed-host", "*.test"],
    /Cannot allow the host/,
  );
});
